// The rows of the text report that say how far its numbers can be trusted.
#pragma once

#include <stdio.h>

#include "model/result.h"

void print_notes(FILE *out, const struct result *result);

// A result for the terminal: the verdict, the numbers behind it, and what to try next.
#pragma once

#include <stdio.h>

#include "model/result.h"

void report_text(FILE *out, const struct result *result);

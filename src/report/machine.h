// A machine's roofs as text.
#pragma once

#include <stdio.h>

#include "model/roofs.h"

void report_machine(FILE *out, const struct roofs *roofs);

// A machine's roofs as text.
#pragma once

#include <stdio.h>

#include "model/roofs.h"
#include "model/sweep.h"

void report_machine(FILE *out, const struct roofs *roofs);
void report_sweep(FILE *out, const struct sweep *sweep);

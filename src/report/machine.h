// A machine's roofs as text.
#pragma once

#include <stdio.h>

#include "model/machine_file.h"

void report_machine_file(FILE *out, const struct machine_file *machine);
void report_sweep(FILE *out, const struct sweep *sweep);
void report_core(FILE *out, const struct core *core); // nothing if it is unknown

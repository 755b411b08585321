// A machine's roofs as text.
#pragma once

#include <stdio.h>

#include "model/machine_file.h"

void report_machine_file(FILE *out, const struct machine_file *machine);
void report_sweep(FILE *out, const struct sweep *sweep);

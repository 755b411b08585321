// Results and machines as CSV. Each has its own columns, named in a header that is written once.
#pragma once

#include <stdio.h>

#include "model/machine_file.h"
#include "model/result.h"

// `source` tells the rows of one result or machine from those of the next.
void report_csv(FILE *out, const struct result *result, const char *source);
void report_machine_csv(FILE *out, const struct machine_file *machine, const char *source);

extern const char csv_result_header[], csv_machine_header[];

// A result for the terminal: what limits the program, where, and what a change would gain.
#pragma once

#include <stdio.h>

#include "model/result.h"

// All zeros gives the brief report.
struct text_options {
	bool verbose;
	size_t top; // the most rows of each table, or 0 to leave that to the report
};

void report_text(FILE *out, const struct result *result, struct text_options options);

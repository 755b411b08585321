// The text report's tables of regions, of the user's own lines, and of functions with their hot loops.
// `top` is the most rows that the user asked for, or 0.
#pragma once

#include <stdio.h>

#include "model/result.h"

// The regions, and one table of where the time goes, each with `rows` rows unless there is a `top`.
void print_brief_tables(FILE *out, const struct result *result, size_t rows, size_t top);
void print_full_tables(FILE *out, const struct result *result, size_t top);

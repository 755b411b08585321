// The text report's table of the arrays that have the most DRAM traffic.
#pragma once

#include <stdio.h>

#include "model/result.h"

// Prints nothing for a run in which that traffic does not matter.
void print_arrays(FILE *out, const struct result *result, size_t top);
// Names the first few arrays in a sentence. It leaves `text` NULL where there would be no table.
void describe_arrays(char **text, const struct result *result);

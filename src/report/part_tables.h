// The text report's tables of the user's own lines, of top functions, with their hot loops, and of regions.
#pragma once

#include <stdio.h>

#include "model/result.h"

void print_lines(FILE *out, const struct result *result);
void print_functions(FILE *out, const struct result *result);
void print_regions(FILE *out, const struct result *result);

// Groups a table into the functions and loops of a measurement, with their names, files and lines.
#pragma once

#include "records/code.h"

// The measurement has its total. Functions of no weight are folded into one, unless a pattern in `kept`
// matches them; that list ends with NULL, and may be NULL.
void functions_describe(struct measurement *measurement, const struct code *code, struct recording *recording,
			const char *const kept[]);

// Whether a part does enough of the total to be listed, and whether it was asked for.
bool function_has_weight(const struct counts *counts, const struct counts *total);
bool function_is_kept(const char *name, char *const other_names[], const char *const patterns[]);

// The columns of the text report's tables of parts.
#pragma once

#include <stdio.h>

#include "model/result.h"

struct part_table {
	FILE *out;
	const struct result *result;
	bool has_intensity;
};

// What is left of a line for a name.
int table_name_columns(const struct part_table *table);

void table_print_heading(const struct part_table *table, const char *title);
// The name and the remark, which may be NULL, are printable. Each goes on a line of its own if it must.
void table_print_row(const struct part_table *table, const struct point *point, const char *name,
		     const char *remark);
// Printable text under the last row's name.
void table_print_below(const struct part_table *table, const char *text);
// What `whole` has beyond `shown`, which is the sum of the rows, unless that is next to nothing.
void table_print_rest(const struct part_table *table, const struct point *whole, const struct counts *shown);

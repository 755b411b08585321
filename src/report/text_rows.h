// The columns of the text report's tables of code and regions.
#pragma once

#include <stdio.h>

#include "report/table.h"

struct text_table {
	FILE *out;
	const struct result *result;
	bool has_intensity;
	size_t most_rows;
	// These are for tables of code.
	const struct point *whole; // that the rows are parts of
	double least_seconds;      // of a row
};

// What is left of a line for a name.
int table_name_columns(const struct text_table *table);

void table_print_heading(const struct text_table *table, const char *title);
// The texts are printable, and all but the name may be NULL. The name and the remark each go on a line of
// their own if they must, and the footnote always does.
void table_print_row(const struct text_table *table, const struct table_row *row, const char *name,
		     const char *remark, const char *footnote);
// Printable text under the last row's name.
void table_print_below(const struct text_table *table, const char *text);
// What the whole has beyond these rows, unless that is next to nothing.
void table_print_rest(const struct text_table *table, const struct table_row *rows, size_t count);

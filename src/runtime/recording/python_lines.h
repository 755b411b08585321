// Decodes the tables in which CPython's code objects keep their line numbers. Each function returns the line
// of the instruction that is `index` code units from the start.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct line_table {
	const uint8_t *bytes;
	size_t size;
	int first_line;
};

int python_line_in_3_10(struct line_table table, long index);
int python_line_since_3_11(struct line_table table, long index);

// The layout of text outside tables: a label, and beside it a paragraph that wraps at 80 columns.
#pragma once

#include <stdio.h>

enum { LINE_COLUMNS = 80 };

// Both make the text printable, so it may hold users' own. The label starts at `indent`, and the text at
// `margin`.
void print_wrapped(FILE *out, int indent, const char *label, int margin, const char *text);
// With the text report's indent and margin.
void print_paragraph(FILE *out, const char *label, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

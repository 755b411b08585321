// The text report's layout: a label, and beside it text that wraps at 80 columns.
#pragma once

#include <stdio.h>

enum { LINE_COLUMNS = 80 };

// Makes the text printable, so it may hold users' own.
void print_row(FILE *out, const char *label, const char *format, ...) __attribute__((format(printf, 3, 4)));

// Adds to a string on the heap, which may be NULL at first.
void append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

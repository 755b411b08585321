// Measures, cuts and wraps text by the columns that a terminal gives it.
#pragma once

#include <stddef.h>

// These three take printable text; see util/text.h.
int text_columns(const char *text);
// The bytes at the start of the text that fit in these columns.
size_t fitting_length(const char *text, int columns);
// The same in whole words. A number stays with its unit, and a word that is longer than a line stays whole.
size_t first_line_length(const char *text, int columns);

// A qualified name says the most at its end, and a sentence at its start.
enum cut { CUT_MIDDLE, CUT_END };

// The text, made printable, in at most this many columns, which must be more than 3. Dots stand for what is
// cut. The caller frees it.
char *shorten(const char *text, int columns, enum cut cut);

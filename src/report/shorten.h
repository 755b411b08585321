#pragma once

// A qualified name says the most at its end, and a sentence at its start.
enum cut { CUT_MIDDLE, CUT_END };

// The text, made printable, in at most this many terminal columns, which must be more than 3. Dots stand for
// what is cut. The caller frees it.
char *shorten(const char *text, int columns, enum cut cut);

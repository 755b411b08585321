// Builds a sentence piece by piece.
#pragma once

// Adds to a string on the heap, which may be NULL at first.
void append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

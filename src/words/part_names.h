// Short, printable names for functions and loops. The caller frees each `char *`.
#pragma once

#include "model/parts.h"

// Drops parameters, then template arguments, then outer scopes, until the name fits. What is left may be
// longer, and still works with --function.
char *short_function_name(const char *name, int columns);
// For plots and the page: without parameters and, if it is long, without template arguments and all but
// its innermost scope. It is not yet printable, and may still be long.
char *function_label(const char *name);
// Cuts any text to fit.
char *short_text(const char *text, int columns);
// Keeps a name whole, so that it may wrap. Only one that is longer than two lines loses its middle.
char *whole_name(const char *name);

// "grid.c:41", or NULL if unknown.
char *short_place(const struct part *part);
char *short_source_line(const char *file, int line);

// Points into the name, past any leading "(anonymous namespace)::".
const char *past_anonymous_scope(const char *name);

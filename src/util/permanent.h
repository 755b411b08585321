// Memory that is never freed, for small things that many values share and none owns. Any thread may call
// these.
#pragma once

#include <stddef.h>

// Zeroed.
void *permanent_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
// Returns the one copy of the text, so that equal texts have equal addresses. NULL stays NULL.
const char *intern_text(const char *text);

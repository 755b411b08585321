// Memory that lasts as long as the process, for small things that many values share and none owns. Any thread
// may call these.
#pragma once

#include <stddef.h>

// Zeroed.
void *lasting_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
// Equal texts share one copy. NULL stays NULL.
const char *lasting_text(const char *text);

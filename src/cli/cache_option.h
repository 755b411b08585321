// The value of --cache.
#pragma once

#include "model/counts.h"

// Reads "32K,1M,32M". Returns -1 after a message.
int parse_cache_sizes(const char *text, struct cache_sizes *caches);

// Whether --cache would take these.
bool cache_sizes_valid(struct cache_sizes caches);

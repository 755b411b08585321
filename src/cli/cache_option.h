// The value of --cache.
#pragma once

#include "model/counts.h"

// Reads "32K,1M,32M". Returns -1 after a message.
int parse_cache_sizes(const char *text, struct cache_sizes *caches);

// Follows an excerpt's accesses through L1, L2 and the store queue, all of which start empty. That shows
// which lines are new, which conflict, and what the prefetchers can foresee. levels.h says where new lines
// come from.
#pragma once

#include "replay/excerpt.h"

// An access knows of no fetch or store that is longer ago than this many accesses.
enum { REMEMBERED_ACCESSES = 1024 };

// `simulated` has the sizes of the caches whose misses the loops' rows hold.
void caches_follow(struct excerpt *excerpt, const struct core *core, struct cache_sizes simulated);

// A bit for each byte of its first line that the access touches.
static inline uint64_t bytes_in_line(uint64_t address, uint64_t bytes)
{
	return (bytes >= CACHE_LINE ? UINT64_MAX : (1ul << bytes) - 1) << address % CACHE_LINE;
}

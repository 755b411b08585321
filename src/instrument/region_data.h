// What one process did within regions: the part of its slot that only programs with rlprof.h touch.
#pragma once

#include "instrument/statistics.h"
#include "regions/table.h"

enum { MAX_REGION_COUNTS = 1 << 21, MAX_REGION_STATISTICS = 1 << 17 };

struct region_key {
	uint32_t item;                   // a counter, or a block
	uint32_t region : 10, next : 22; // `next` is the runtime's own
};

_Static_assert(MAX_REGIONS <= 1 << 10 && MAX_REGION_COUNTS <= 1 << 22, "a key has room for these");

struct region_count {
	struct region_key key;
	int64_t count;
};

struct region_statistics {
	struct region_key key;
	struct block_statistics statistics;
};

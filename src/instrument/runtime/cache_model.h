// LRU models of a thread's first two caches ("near") and of the shared last one. Each sees one line of every
// group of 2^shift, at a hashed position, and is smaller than the real cache by the same factor. The last
// cache is large enough to be sampled more thinly, so it is fed directly, not by the near ones.
//
// A write-back is charged when its line becomes dirty, so that it belongs to the code that stored.
#pragma once

#include "instrument/shared.h"

struct cache_model {
	uint64_t *l1, *l2, *last;
	// These hold for one batch of addresses.
	uint64_t window, trusted_age, salt;
	enum stage stage;
	// What that batch did to the last cache, as in struct last_cache_state.
	uint64_t touched, missed, doubted, recaptured;
};

bool cache_model_init(struct cache_model *model);
void cache_model_release(struct cache_model *model);

enum line_use {
	LINE_LOADED,
	LINE_STORED,
	LINE_OVERWRITTEN, // by a long `rep stos` or `rep movs`, for which CPUs fetch nothing
	LINE_BYPASSED,    // by a non-temporal store, which takes it out of the caches
};

void cache_model_access_near(struct cache_model *model, uint64_t group, enum line_use use,
			     struct line_counts *counts);
void cache_model_access_last(struct cache_model *model, uint64_t group, enum line_use use,
			     struct line_counts *counts);

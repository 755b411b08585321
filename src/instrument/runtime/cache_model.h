// LRU models of a thread's first two caches and of the shared last one. They see one line of every group
// of 2^sample_shift, at a hashed position, and are smaller than the real caches by the same factor.
//
// A write-back is charged when its line becomes dirty, so that it belongs to the code that stored.
#pragma once

#include "instrument/shared.h"

struct cache_model {
	uint64_t *l1, *l2, *last;
	// These hold for one batch of addresses.
	uint64_t window, trusted_age, salt;
	bool is_warm;
	// What that batch did to the last cache, as in struct last_cache_state.
	uint64_t touched, missed, recaptured;
};

bool cache_model_init(struct cache_model *model);
void cache_model_release(struct cache_model *model);

// A long `rep stos` or `rep movs` overwrites whole lines, and CPUs do not fetch those first.
enum line_use { LINE_LOADED, LINE_STORED, LINE_OVERWRITTEN };

void cache_model_access(struct cache_model *model, uint64_t group, enum line_use use,
			struct line_counts *counts);
// A non-temporal store takes its line out of every cache.
void cache_model_evict(struct cache_model *model, uint64_t group);

// Which line of a group is simulated. The multiplier is the fraction of the square root of 2, so that any
// stride meets the simulated lines at an even rate.
static inline uint64_t sampled_line_in_group(uint64_t group, int sample_shift)
{
	return group * 0x6a09e667f3bcc909ul >> (64 - sample_shift);
}

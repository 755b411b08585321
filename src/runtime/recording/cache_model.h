// LRU models of a thread's first two caches ("near") and of the shared last one. Each sees only the sampled
// lines (line_sample.h). The last cache is large enough to be sampled more thinly, so it is fed directly, not
// by the near ones.
//
// A write-back is charged when its line becomes dirty, so that it belongs to the code that stored.
#pragma once

#include "runtime/recording/array_misses.h"
#include "runtime/recording/entries.h"
#include "runtime/shared/session_file.h"

enum { RECENT_LINES = 128, PENDING_BLOCKS = 32 };

// Each miss in the sample counts as `weight` / WEIGHT_ONE misses of this call path.
struct miss_sample {
	uint32_t path;
	uint64_t weight;
};

struct cache_model {
	uint64_t *l1, *l2, *last;
	const struct line_sample *sample; // of the lines that it wants to see
	uint16_t context;
	struct miss_sample miss_sample;
	bool simulates_near, counts_near;

	// The models are *blind* while the fast version is timed: they see none of its accesses. A miss in
	// that time is only delayed, not lost, if the line is used again while it would still be cached. To
	// learn how often that happens, a *trial* flags the lines that it misses, and later hits count the
	// flags. If 30 of 100 flagged lines are hit, 70% of the misses in blind time are taken to be lost.
	bool is_trial;
	uint64_t trial_misses, trial_reuses;

	// Since the last flush.
	uint32_t last_accesses;
	bool has_missed;
	uint64_t faults; // for line_tag()
	// The lines that the last cache has just seen, which spares most accesses of a loop that fits in L2.
	uint64_t recent[RECENT_LINES];
	uint32_t recent_mask;
	// Misses are added up here before they go to the records that threads share.
	uint32_t pending_slots;
	uint32_t pending_blocks[PENDING_BLOCKS];
	struct misses pending[PENDING_BLOCKS];
	struct array_misses arrays;
};

bool cache_model_init(struct cache_model *model);
void cache_model_release(struct cache_model *model);
// Follows the calling thread to the last cache of the CPU that it is on now.
void cache_model_locate(struct cache_model *model);

// `line` is in the model's sample. `base` is that of thread-local storage for an offset into it, or else 0.
void cache_model_access(struct cache_model *model, uint64_t line, uint64_t base, enum line_use use,
			uint32_t block);
// Adds the misses so far to the shared records.
void cache_model_flush(struct cache_model *model);

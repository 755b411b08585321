// Finds out for which call paths each block works. The counts and misses stay exact; these samples only say
// how to split them. Ticks cannot say that, since one kernel may run at very different speeds for two
// callers. So work and misses are sampled by their own amounts:
//
// - Work: a *meter* goes with each counter of code that does arithmetic or has streams. It cuts the counts
//   into stretches, and leaves for the runtime at a random count in each. The path found there gets the whole
//   stretch, so calls of any length get their due on average.
// - Misses: those of the sampled stay in a loop with streams stand for those of its stretch. Elsewhere, one
//   in so many of the accesses that hit a sampled line is taken.
// - Time: each tick has a path.
//
// The stretches grow and shrink so that sampling takes a fixed small share of the time, however deep the
// stack.
#pragma once

#include "runtime/recording/call_paths.h"
#include "runtime/translation/code_cache.h"

enum { MAX_METERS = 1 << 15, NO_METER = 0 };

struct meter {
	// The counts that are left before the next sample. For a tight loop, the count at which it is due.
	int64_t trigger;
	int64_t start, end; // of the stretch
};

// For one kind of sample.
struct sample_rate {
	uint64_t spacing; // how much comes between two, for each 256 cycles that one takes
	uint64_t sampled_at, usual_cost;
};

struct path_sampler {
	struct sample_rate work, hits; // in instructions, and in hits of sampled lines
	int64_t hits_left, hits_stood_for;
	uint64_t next_walk_at; // for ticks, in cycles
	struct meter meters[MAX_METERS];
};

// Where in a fragment a thread was stopped.
struct position {
	const struct fragment *fragment;
	const struct mark *mark;
	struct unwind_registers top;
	int depth; // the calls since the fragment's head, less the returns
};

// Returns the first of a meter for each step, or NO_METER if the path needs none. Hold the lock.
uint16_t path_samples_add_meters(struct block *const steps[], int count, bool has_streams);

// For these, the counts and the address buffer are up to date, and the latter has not been drained.
void path_samples_meter_is_due(struct thread *thread, const struct position *position);
void path_samples_hit_is_due(struct thread *thread, const struct position *position);
// A tight loop looks at its meter only as it ends, so call this wherever one may have been cut short.
void path_samples_check_loop(struct thread *thread, const struct position *position);

// These return NO_PATH while walks have taken too much of the time. The first is for a tick in a fragment's
// step, and the second is otherwise as call_path_here().
uint32_t path_samples_tick(struct thread *thread, const struct position *position, int step);
uint32_t path_samples_here(struct thread *thread);
// Cold code has no meters, so a block with arithmetic is sampled as it first runs.
void path_samples_new_block(struct thread *thread, const struct block *block);

void path_samples_forked(struct thread *thread);

// Finds out for which call paths each block works. The counts and misses stay exact; these samples only say
// how to split them. Ticks cannot say that, since one kernel may run at very different speeds for two
// callers. So work and misses are sampled by their own amounts:
//
// - Work: a *trigger* goes with each counter of code that does arithmetic or has streams. It cuts the counts
//   into intervals, and leaves for the runtime at a random count in each. The call path found there gets the
//   whole interval. So a caller that makes 10% of a block's runs is credited with 10% on average.
// - Misses: in a loop with streams, those of the sampled visit are scaled up to its whole interval.
//   Elsewhere, one in so many of the accesses that hit a sampled line is taken.
// - Time: each tick has a path.
//
// The intervals grow and shrink so that sampling takes a fixed small share of the time, however deep the
// stack.
#pragma once

#include "runtime/recording/call_paths.h"
#include "runtime/translation/code_cache.h"

enum { MAX_TRIGGERS = 1 << 15, NO_TRIGGER = 0 };

struct sample_trigger {
	// The counts that are to pass before the one that is sampled. For a tight loop, the count at which it
	// is due.
	int64_t due;
	int64_t start, end; // of the interval
};

// For one kind of sample.
struct sample_rate {
	uint64_t spacing; // the period is spacing x usual_cost / 256, in the unit that is sampled
	uint64_t sampled_at, usual_cost;
};

struct path_sampler {
	struct sample_rate work, hits; // in instructions, and in hits of sampled lines
	int64_t hits_left, hits_stood_for;
	uint64_t next_walk_at; // for ticks, in cycles
	struct sample_trigger triggers[MAX_TRIGGERS];
};

// Where in a fragment a thread was stopped.
struct fragment_position {
	const struct fragment *fragment;
	const struct recovery_point *point;
	struct unwind_registers top;
	int depth; // the calls since the fragment's head, less the returns
};

// Returns the first of a trigger for each step, or NO_TRIGGER if the superblock needs none. Hold the lock.
uint16_t path_sampler_add_triggers(struct block *const steps[], int count, bool has_streams);

// For these, the counts and the address buffer are up to date, and the latter has not been drained.
void path_sampler_trigger_is_due(struct thread *thread, const struct fragment_position *position);
void path_sampler_hit_is_due(struct thread *thread, const struct fragment_position *position);
// A tight loop looks at its trigger only as it ends, so call this wherever one may have been cut short.
void path_sampler_check_loop(struct thread *thread, const struct fragment_position *position);

// These return NO_PATH while walks have taken too much of the time. The first is for a tick in a fragment's
// step, and the second is otherwise as call_path_here().
uint32_t path_sampler_tick(struct thread *thread, const struct fragment_position *position, int step);
uint32_t path_sampler_here(struct thread *thread);
// Cold code has no triggers, so a block with arithmetic is sampled as it first runs.
void path_sampler_new_block(struct thread *thread, const struct block *block);

void path_sampler_forked(struct thread *thread);

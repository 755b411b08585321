// The table has no times of day, so claims say when its figures arose. A *claim* is how much of a loop's
// instructions, misses and time fell into one step of the timeline. A step that claims 30% of a loop's flops
// gets 30% of the flops in that loop's rows.
#pragma once

#include <stdint.h>

#include "records/step_clock.h"

enum claimed {
	// These are counted.
	CLAIMED_INSTRUCTIONS,
	CLAIMED_FLOPS,
	CLAIMED_LINES_READ, // from DRAM, in the sample
	CLAIMED_LINES_WRITTEN,
	// These are sampled.
	CLAIMED_THREAD_SECONDS,
	CLAIMED_WALL_SECONDS,
	CLAIMED_KERNEL_SECONDS,
	// The wall time in which any thread worked, for the program or for rlprof. It is of no function.
	CLAIMED_BUSY_SECONDS,
	CLAIMED_COUNT,
	COUNTED_CLAIMS = CLAIMED_THREAD_SECONDS
};

struct claim {
	double time; // any within its step
	// As in a row's key. NO_FUNCTION stands for all code that did too little in the step to be told
	// apart.
	uint32_t function;
	uint64_t loop;
	double amounts[CLAIMED_COUNT];
};

// Starts as all zeros. The caller frees `items`.
struct claims {
	struct claim *items;
	size_t count, capacity;
};

// The list grows with the number of steps and of loops, and not with the number of additions.
void claims_add(struct claims *claims, const struct step_clock *clock, struct claim claim);
// Leaves one claim for each loop and step, in that order.
void claims_combine(struct claims *claims, const struct step_clock *clock);

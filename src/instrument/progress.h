// Turns what a process's blocks have done since they were last read into claims on a step.
#pragma once

#include "instrument/snapshot.h"
#include "records/claims.h"
#include "records/code.h"

// Starts as all zeros.
struct progress {
	struct claims claims; // until the process has ended, their `function` is one of its blocks
	// These are as they were at the last reading.
	struct read_count *counts; // of the counters that were not 0, from the last to the first
	size_t count_count;
	struct read_lines *lines; // by miss record
	size_t lines_count;
	uint32_t sample_count;
};

// The claims go to the open step.
void progress_read(struct progress *progress, const struct snapshot *snapshot,
		   const struct step_clock *clock);
// Adds the claims to those of the run, by their functions and loops.
void progress_hand_in(const struct progress *progress, const struct code_place places[], size_t block_count,
		      const struct step_clock *clock, struct claims *claims);
void progress_release(struct progress *progress);

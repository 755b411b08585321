// Adds up a process's timer samples while it runs. A slice of wall time is shared equally among the threads
// that worked in it, so a parallel function gets less of it than a serial one does.
#pragma once

#include "instrument/session.h"
#include "records/claims.h"
#include "records/recording.h"
#include "util/hash_index.h"

struct block_samples {
	uint32_t block, context, path; // as the process numbers them
	struct version_sums versions[VERSION_COUNT];
	struct pace_sums paces;
	struct kernel_sums kernel;
};

// Sums over samples, of the seconds that each stands for.
struct sample_weights {
	double seconds, squares;
};

// Starts as all zeros.
struct samples {
	uint32_t read;
	struct sample_weights weights;
	struct block_samples **items;
	size_t count;
	struct hash_index index;
	// Each sample is also a claim on a step, which goes by its block.
	struct claims *claims;
	const struct step_clock *clock;
};

// Call while the session still holds the slices of the new samples. Until the process has ended, the newest
// are left for later, since other threads have yet to add to their slices.
void samples_follow(struct samples *samples, const struct session_file *file, uint32_t slot, bool has_ended);
void samples_release(struct samples *samples);

// From sums over blocks to the counts that the model takes.
#pragma once

#include "instrument/timeline.h"
#include "instrument/work.h"
#include "model/counts.h"

// What holds for the run as a whole.
struct run_facts {
	double wall_seconds;
	const struct timeline *timeline;
	double issue_slot_seconds; // what one instruction takes when the core issues all that it can
	double line_bytes,
		near_line_bytes; // that one line stands for, in the last-cache model and the others
	double last_cache_bytes; // of all instances that were in use
	double recaptured_lines;
	double footprint_bytes; // the largest process's peak, less the runtime's part
	bool has_third_level;

	// estimate_total() fills in the rest, so that parts add up to the total.
	bool data_fits;
	double empty_share;     // of the scaled-up misses into empty ways, how much is real
	double untraced_factor; // makes up for code that no window saw
	double working_factor;  // from a part's own estimate of its thread-time to its share of the total
	double wall_factor;     // from thread-time to its share of the busy wall time
	double relative_doubt;  // of the time
};

void estimate_total(struct counts *counts, const struct work *work, struct run_facts *facts);
// For a function, a loop or the like. Its `seconds` assume that it ran as parallel as the whole run did.
void estimate_part(struct counts *counts, const struct work *work, const struct run_facts *facts);

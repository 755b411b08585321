// From sums over blocks to the counts that the model takes.
#pragma once

#include "instrument/timeline.h"
#include "instrument/work.h"
#include "model/counts.h"

// What holds for the run as a whole.
struct run_facts {
	double wall_seconds;
	const struct timeline *timeline;
	double line_bytes;       // that one simulated line stands for
	double last_cache_bytes; // of all instances that were in use
	double recaptured_lines;
	double footprint_bytes; // the largest process's peak, less the runtime's part
	bool has_third_level;
};

void estimate_flops(struct counts *counts, const struct work *work);
void estimate_time(struct counts *counts, const struct work *work, const struct run_facts *facts);
void estimate_traffic(struct counts *counts, const struct work *work, const struct run_facts *facts);

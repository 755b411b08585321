// Lays the ranks' timelines side by side, as if they had all started at once.
#pragma once

#include "model/result.h"

// Starts as all zeros.
struct timeline_sum {
	struct parts steps; // all but the last are of one length
	int doublings;      // of that length
	bool has_gap;       // a rank had no timeline
};

void timeline_sum_add(struct timeline_sum *sum, const struct result *rank);
// Hands over the steps, fitted to the job's total.
struct parts timeline_sum_finish(struct timeline_sum *sum, const struct counts *total);

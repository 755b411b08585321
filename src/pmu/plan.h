// Chooses what one kind of core counts, and packs it into groups that fit its counters.
#pragma once

#include "pmu/counters.h"

struct plan_request {
	int counters; // that are free
	bool can_multiplex;
	bool prefer_precision;
	// The sets that passed their self-test, or NULL. One of the first two is needed.
	const struct counters *flops, *flops_by_precision, *fp32_instructions, *dram;
	const struct counters *caches[QUANTITY_COUNT];
};

struct counter_plan {
	struct counters counters;
	int group_count, available; // the latter is how many of the PMU's counters a group may take
	bool has_dram, has_precision;
};

// Flops and DRAM bytes come first, and only they justify multiplexing. Counters that are left go to cache
// fills, which can change the verdict, then to the split by precision, then to cache write-backs. If that
// leaves no room for the split, the count of fp32 instructions goes before them all. False if not even the
// flops fit.
bool plan_make(const struct plan_request *request, struct counter_plan *plan);

struct sampling_room {
	size_t kept; // how many of the plan's first counters stay
	int at_once; // how many sampled events then fit beside them; 0 if there is no room
};

// Makes room for at least one sampled event, if giving up cache traffic can.
struct sampling_room plan_room_for_samples(const struct counter_plan *plan);

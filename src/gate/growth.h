// Finds the code whose cost grew between two builds, in which lines have moved and functions have new names.
//
// Line numbers are never compared. A line that does the same work at the same cost in both runs is set aside,
// wherever it now stands. What remains is compared in sums: by function where both runs have changed lines in
// one of that name, then by file, and then all together. That covers code that was renamed, split or merged.
#pragma once

#include "model/result.h"

// The work of some lines or functions. Times are costs, or else modelled work.
struct load {
	struct estimate seconds;
	double saved[CAUSE_COUNT]; // in seconds
	double instructions, flops, bytes[LEVEL_COUNT];
};

struct growth {
	const struct part *part; // of the new run: the one that grew most
	size_t others;           // how many more of the new run's parts are in the sum
	struct load old, new;
};

struct growths {
	struct growth *items; // the largest first; the caller frees them
	size_t count;
};

struct compared_runs {
	const struct result *old, *new;
	bool by_cost;
};

struct load load_of(const struct compared_runs *runs, const struct point *point);
double growth_seconds(const struct growth *growth);

// `kind` is PART_LINE or PART_FUNCTION.
struct growths growths_find(const struct compared_runs *runs, enum part_kind kind);

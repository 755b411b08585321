// Adds up the work of ranks that ran side by side.
#pragma once

#include <jansson.h>

#include "model/parts.h"

// Like counts_add(), but the seconds are those of the longer.
void counts_add_beside(struct counts *sum, const struct counts *counts);

// Starts as all zeros.
struct part_sums {
	struct parts parts;
	json_t *places;
};

// The ranks ran side by side, so a region's seconds are those of the longest. A function's are added up.
void part_sums_add(struct part_sums *sums, const struct parts *parts, enum part_kind kind);

// Divides the seconds of each part and loop.
void part_sums_share_time(struct part_sums *sums, size_t ranks);

// Hands over the parts, longest first, and leaves `sums` empty.
struct parts part_sums_finish(struct part_sums *sums);

// Adds up the work of ranks that ran side by side.
#pragma once

#include <jansson.h>

#include "model/parts.h"

// Like counts_add(), but the seconds are those of the longer.
void counts_add_beside(struct counts *sum, const struct counts *counts);

// Where `key` stands in a list of `count` items, which `places` remembers. A new key gets the place `count`.
size_t place_of(json_t **places, const char *key, size_t count);

// Starts as all zeros.
struct part_sums {
	struct parts parts;
	json_t *places;
};

// Parts are the same if their module and name are, and loops if their line, or else their address, is too.
void part_sums_add(struct part_sums *sums, const struct parts *parts,
		   void (*add)(struct counts *sum, const struct counts *counts));

// Divides the seconds of each part and loop.
void part_sums_share_time(struct part_sums *sums, size_t ranks);

// Hands over the parts, longest first, and leaves `sums` empty.
struct parts part_sums_finish(struct part_sums *sums);

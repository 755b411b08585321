// Chooses the excerpts that are worth replaying. A few of them tell all about a steady kernel, whereas a
// program with many loops needs some of each.
#pragma once

#include "instrument/excerpt_store.h"

struct chosen_excerpt {
	const struct stored_excerpt *stored;
	double weight; // in seconds, with that of the excerpts which it stands in for
};

struct excerpt_choice {
	struct chosen_excerpt *items; // for the caller to free
	size_t count;
};

// Both leave out the excerpts that are too short, and those of processes that have not been harvested.
struct excerpt_choice excerpts_choose_all(const struct excerpt_store *store);
// As many as a run of this length can afford.
struct excerpt_choice excerpts_choose_for_causes(const struct excerpt_store *store, double run_seconds);

// From a replayed loop to the time of its rows. The excerpts give the cycles in the pipeline. The time of the
// transfers comes from the rows' own traffic, which is known far better, and which may differ from one caller
// of the loop to the next.
#pragma once

#include "model/roofs.h"
#include "records/estimate.h"
#include "replay/excerpt.h"

// In instructions, or in instructions and bytes.
double work_of(const struct replayed_loop *loop, const struct group *group);
// The cycles that the group's traffic takes at the loop's bandwidths.
double traffic_cycles(const struct replayed_loop *loop, const struct group *group);

// Gives the cycles of a group of the loop's rows in each scenario.
void price_group(double cycles[SCENARIO_COUNT], const struct replayed_loop *loop, const struct group *group,
		 const struct core *core);
// The variance of the first of those for the whole loop, from how far its excerpts differ.
double price_variance(const struct replayed_loop *loop, const struct group *whole, const struct core *core);

// For code that no excerpt saw. Its standard error is taken to be this share of it.
#define GUESS_DOUBT 0.5
double guessed_cycles_per_instruction(const struct core *core);
double guessed_cycles(const struct group *group, const struct roofs *roofs);

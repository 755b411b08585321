// Replays a run's excerpts, and gives each row of its table a cost. docs/causes.md describes the model.
#pragma once

#include "model/roofs.h"
#include "records/code.h"
#include "replay/excerpt.h"

// The rows must have their native times, and `roofs` the figures of the core. `simulated` has the sizes of
// the caches whose misses the rows hold. It can be called only once for these excerpts.
void replay(struct recording *recording, struct excerpts *excerpts, const struct code *code,
	    const struct roofs *roofs, struct cache_sizes simulated);

// Replays a run's excerpts through a model of the core, and says what its rows take. docs/causes.md describes
// the model. The rows must have their native times, and `roofs` the figures of the core. `simulated` has the
// sizes of the caches whose misses the rows hold. Each call uses the excerpts up.
#pragma once

#include "model/roofs.h"
#include "records/code.h"
#include "replay/excerpt.h"

// Gives each row its `cost`, with its causes.
void replay_for_causes(struct recording *recording, struct excerpts *excerpts, const struct code *code,
		       const struct roofs *roofs, struct cache_sizes simulated);

// Gives each row its `steady` cost, for gates. That leaves out all that another runner, or a busy one, would
// change: each thread has the machine to itself, all pages are small, and the kernel's work is counted, not
// timed. The run had `page_faults` in all.
void replay_for_gates(struct recording *recording, struct excerpts *excerpts, const struct roofs *roofs,
		      struct cache_sizes simulated, double page_faults);

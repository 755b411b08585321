// Turns the excerpts as the runtime wrote them into those that the model replays.
#pragma once

#include "instrument/excerpt_store.h"

// Those that are worth replaying for a run of this length. `arrays` must have their names. The caller
// releases the result.
struct excerpts excerpts_read(const struct excerpt_store *store, double run_seconds,
			      struct array_sites *arrays);
// All of them, as if every page were small.
struct excerpts excerpts_read_steady(const struct excerpt_store *store);

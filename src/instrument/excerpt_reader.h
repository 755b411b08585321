// Turns the excerpts as the runtime wrote them into those that the model replays.
#pragma once

#include "instrument/excerpt_store.h"

// `arrays` must have their names. An even sample of at most `most`. Those of processes that have not been
// harvested are left out. The caller releases the result.
struct excerpts excerpts_read(const struct excerpt_store *store, size_t most, struct array_sites *arrays);
// All of them, as if every page were small.
struct excerpts excerpts_read_steady(const struct excerpt_store *store);

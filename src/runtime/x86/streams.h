// Finds the streams of a loop (see entries.h), by following its integer arithmetic symbolically for an
// iteration.
#pragma once

#include "runtime/recording/entries.h"
#include "runtime/x86/emitter.h"

// Returns NULL if there are none. Sets a bit in `covered[step]` for each instruction whose access is in one.
// Hold the lock.
struct loop_plan *streams_find(struct block *const steps[], int step_count, uint64_t covered[]);

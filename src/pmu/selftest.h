// Counts kernels of known flops and bytes: a counter that opens may still read zero, half or triple.
#pragma once

#include <hwloc/bitmap.h>

#include "pmu/counters.h"
#include "pmu/trial.h"

// The memory that the kernels pass over, kept from one test to the next. All zeros to begin with.
struct selftest_buffer {
	void *bytes;
	size_t size;
};

// Runs the kernels for the set of `counters` on one of `cpus`, and leaves the verdict to trials_judge().
// Returns -1 if the test could not be made.
int selftest_run(struct counters *counters, hwloc_const_bitmap_t cpus, struct selftest_buffer *buffer,
		 struct trials *trials, struct failure *failure);
void selftest_release(struct selftest_buffer *buffer);

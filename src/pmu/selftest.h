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

// What to test.
struct selftest_subject {
	struct counters *counters; // of one set
	struct counters *plan;     // groups that hold the set, to be opened together; NULL to test it alone
	hwloc_const_bitmap_t cpus; // the kernels run on one of them
};

// Runs the set's kernels, and leaves the verdict to trials_judge(). Returns -1 if the test could not be made.
int selftest_run(struct selftest_subject subject, struct selftest_buffer *buffer, struct trials *trials,
		 struct failure *failure);
void selftest_release(struct selftest_buffer *buffer);

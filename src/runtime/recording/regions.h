// The regions that a program marks with rlprof.h. A thread works for the regions that it has open, and for
// those that the threads which started it have open outside any OpenMP team.
#pragma once

#include "runtime/shared/session_file.h"

struct thread;

struct open_region {
	uint16_t id;
	bool covers_descendants;
	uint64_t depth; // of recursion
};

struct thread_regions {
	struct thread *parent; // the nearest living thread that started this one
	int open_count;
	struct open_region open[MAX_REGION_DEPTH];
};

// Serves the header's marker instruction.
void regions_mark(struct thread *thread);

// Call before the child runs.
void regions_thread_created(struct thread *child, struct thread *parent);
void regions_thread_exits(struct thread *thread);
// In a new fork child, which starts outside all regions.
void regions_forked(struct thread *thread);

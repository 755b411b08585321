// The flops and busy time of each thread.
#pragma once

#include "instrument/snapshot.h"
#include "model/counts.h"

// Starts as all zeros.
struct thread_list {
	struct thread_work *items; // with busy time as it was under rlprof
	size_t count;
};

void threads_add_process(struct thread_list *list, const struct snapshot *snapshot, int pid);

// Moves the list into the measurement, which has its total.
void threads_describe(struct measurement *measurement, struct thread_list *list);

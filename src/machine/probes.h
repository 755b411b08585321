// The microbenchmarks behind `struct core`, for x86-64. Each call measures its figures once, in milliseconds,
// on the calling thread. None allocates from the heap.
#pragma once

#include "machine/walks.h"
#include "model/core.h"

// The latency and gap of each class of instructions, and the issue width.
void probe_instructions(struct core *core);

// What mispredicted branches, awkward accesses and subnormals add, and a system call.
void probe_penalties(struct core *core);

// The window and the store queue.
void probe_queues(struct walks *walks, struct core *core);

// The sizes of the schedulers. Call it after probe_instructions().
void probe_schedulers(struct core *core);

// How far streams from DRAM and arithmetic fail to overlap.
void probe_stream_overlap(struct walks *walks, struct core *core);

// Misses in caches and TLBs, and page faults.
void probe_memory(struct walks *walks, struct core *core);

// The figures of two cores, with a second thread on `other_cpu`. They stay as they are if the two threads do
// not get to run at the same time within `seconds`.
void probe_sharing(int other_cpu, double seconds, struct core *core);

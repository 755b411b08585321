// Credits each thread's counts, time and simulated traffic to the regions that it is working for.
//
// Once a program has marked a region, translated code sets a flag beside each counter that it bumps. To
// settle a thread is to look for flags, and to credit what their counters have gained since the last time.
// So a boundary costs as much as the code that ran since the last one, however large the program is.
#pragma once

#include "instrument/shared.h"

struct thread;
struct block;

enum { COUNTERS_PER_FLAG = 8 };

struct region_set {
	int count;
	uint16_t ids[MAX_REGION_DEPTH];
};

struct region_counts {
	uint32_t lock; // any thread may settle or switch this one
	struct region_set current;
	int64_t *settled; // each counter's value at the last settling
	// Addresses are simulated some time after the fact. Those before the cursor belong to this set.
	struct region_set buffered;
	bool has_switched, is_splitting;
	int64_t switch_cursor;
	_Alignas(LINE_BYTES) uint8_t flags[MAX_COUNTERS / COUNTERS_PER_FLAG];
};

// The first call has all code translated again, with flags.
void region_counts_start(void);
bool region_counts_are_kept(void);
void region_counts_forked(struct thread *thread);

void region_counts_settle(struct thread *thread);
// Settles the thread, and returns its emptied set for the caller to fill before the second call.
struct region_set *region_counts_begin_switch(struct thread *thread);
void region_counts_end_switch(struct thread *thread);

// A thread makes the remaining calls for itself.
void region_counts_add_time(struct thread *thread, const uint64_t cpu_ns[ACTIVITY_COUNT]);
void region_counts_add_sample(struct thread *thread, uint32_t block_id, enum version version, uint64_t ns);
void region_counts_add_lines(uint32_t block_id, uint64_t window, const struct line_counts *lines);
// Whether the block has taken this long in one of the thread's regions, and was never traced there.
bool region_counts_lack_trace(struct thread *thread, const struct block *block, uint64_t hot_ns);
// Before a drain: hands in the addresses from before a switch.
void region_counts_split_buffer(struct thread *thread);

// While the data of all busy processes fits in the last cache, only first touches miss. Once those have
// stopped, tracing has nothing to learn. A thread then *settles*: it runs the fast version until memory grows
// again.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct residency {
	bool is_settled;
	uint64_t seen_slice;  // session.unsettled_slice at the last look
	uint64_t quiet_since; // in the thread's program time
	int wakings;
	// When it settled.
	uint64_t faulted_bytes, peak_bytes, own_bytes;
};

// A line has missed, or there is new memory.
void residency_unsettle(void);
// A program that takes lines out of the cache can miss at any time.
void residency_note_eviction(void);

// Each thread calls this at its ticks. It brings `is_settled` up to date.
void residency_follow(struct residency *residency, uint64_t program_ns);
// For a thread that has just mapped memory, and is about to touch it.
void residency_wake(struct residency *residency);

// The memory that the runtime has touched.
uint64_t residency_own_bytes(void);

// When to trace. All threads of all processes trace together, in windows, since they share the last cache.
// Any thread may open or close one; nobody waits for anybody.
#pragma once

#include "instrument/shared.h"

struct thread;

// One thread's part in the current window, in nanoseconds.
struct window_share {
	uint64_t window, joined;
	uint64_t cost, near_cost;             // the latter only at its start, so it is left out of forecasts
	uint64_t checked_cost, checked_lines; // at the last forecast
	uint64_t closing_cost;                // 0 until a forecast has failed
};

// The version that threads should be running.
enum version window_version(void);
uint64_t window_number(void);
enum stage window_stage(uint32_t last_cache);

void window_join(struct thread *thread);
// Accounts for a batch of addresses that took so long, and closes the window if it has done enough.
void window_add_batch(struct thread *thread, uint64_t last_cache_cycles, uint64_t near_cycles);
void window_add_cost(struct thread *thread, uint64_t ns);
void window_add_translation(struct thread *thread, uint64_t cycles);
// Opens or closes a window if it is time. `is_urgent` means that code is hot that has never been traced.
void window_tick(struct thread *thread, bool is_urgent);

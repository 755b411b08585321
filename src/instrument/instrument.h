// The backend that counts by translating the program's code. It needs no PMU and no privilege.
#pragma once

#include <stdbool.h>

#include "launch/observer.h"
#include "model/counts.h"

struct roofs;

struct instrument_options {
	struct cache_sizes caches; // the geometry to simulate
	// For each CPU number below cpu_count, which instance of the last cache serves it, counted from 0.
	// With NULL, all threads share one.
	const int *last_cache_of_cpu;
	int cpu_count;
	const char *isa; // from instrument_find_isa(), or NULL to show the real CPU
	// Names or globs of functions to list however little they do. The list ends with NULL, and may be
	// NULL.
	const char *const *kept_functions;
	const char *const *own_globs; // likewise, the files of the user's own code, in place of the default
	const struct roofs *roofs;    // with figures for the core, or else NULL for no model
	struct stretch stretch;
	const struct observer *observer;  // may be NULL
	const struct roofs *cost_machine; // likewise, for the cost that gates compare
	bool trace_everything; // all models see all of the run: bytes are at their best, and the time is poor
};

// NULL if this backend works here; otherwise the reason.
const char *instrument_unavailable(void);

// NULL if it can take over a running program, as a delay needs; otherwise the reason and the next step.
const char *instrument_cannot_take_over(void);

// The proper name of an --isa level, or NULL after a message if it is unknown or beyond this CPU.
const char *instrument_find_isa(const char *text);

// Runs the program once and fills in an initialised measurement. Returns as launch_run() does.
int instrument_run(char *const argv[], const struct instrument_options *options,
		   struct launch_outcome *outcome, struct measurement *measurement);

// The backend that counts with the CPU's performance monitoring unit, through perf_event_open(2).
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "launch/observer.h"
#include "model/counts.h"

struct pmu_options {
	const char
		*events_directory; // --events DIR: tables that add to or replace the built-in ones, or NULL
	bool prefer_precision;     // split flops by precision, even if that takes multiplexing
	bool without_uncore;       // take DRAM bytes from core events, which tell the ranks of a node apart
	bool test_everything;      // self-test every source afresh, needed or not
};

// What the counters that passed their self-test can supply. They never supply core bytes, the
// mix of operations or another cache geometry.
struct pmu_supply {
	enum dram_source dram; // DRAM_FROM_NOWHERE when only flops can be counted
	bool precision;        // flops_by_precision
	bool all_cores;        // false when the program may run on a kind of core that cannot count flops
};

struct pmu;

// Finds the counters that work here, and self-tests them once per boot and privilege. Without a PMU this
// takes microseconds. Returns NULL, after a message, only when the events directory is at fault.
struct pmu *pmu_probe(const struct pmu_options *options);
void pmu_free(struct pmu *pmu);

// NULL if flops can be counted; otherwise the reason and its fix, for print_error(). It names the PMU.
const char *pmu_unavailable(const struct pmu *pmu);

// Whether it counts flops on every core that the program may use, and DRAM bytes: all that a plain run needs.
bool pmu_suffices(const struct pmu *pmu);

// All that the probe found, as in the "pmu" of `rlprof doctor --json`. The caller owns the reference.
json_t *pmu_describe(const struct pmu *pmu);

// Runs the program uncounted, and adds only its regions, with their times. `observer` may be NULL. Returns as
// launch_run() does.
int pmu_time_regions(char *const argv[], const struct observer *observer, struct launch_outcome *outcome,
		     struct measurement *measurement);

// The rest needs an available PMU.
struct pmu_supply pmu_supply(const struct pmu *pmu);

// The counters of one joint run, for a PMU that suffices.
struct observer *pmu_observer_new(struct pmu *pmu);
void pmu_observer_free(struct observer *observer);

// What to make of the samples; both are as in struct instrument_options.
struct pmu_listing {
	const char *const *kept_functions, *const *own_globs;
};

// Runs the program once and fills in an initialised measurement. Returns as launch_run() does.
int pmu_run(struct pmu *pmu, char *const argv[], const struct stretch *stretch,
	    const struct pmu_listing *listing, struct launch_outcome *outcome,
	    struct measurement *measurement);

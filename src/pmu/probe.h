// What probing found out. Only src/pmu/ looks inside.
#pragma once

#include <hwloc/bitmap.h>

#include "pmu/plan.h"
#include "pmu/pmu.h"
#include "pmu/saved_trials.h"
#include "pmu/selftest.h"

// One of the table's sets, on this machine.
struct counter_source {
	const struct event_set *set;
	bool examined;
	struct failure failure;
	struct counters counters;
	struct trials trials;         // of its events alone
	struct trials trials_in_plan; // under the groups of the last plan that held it
};

// One of the table's kinds of core, on this machine.
struct pmu_core {
	const struct core_type *type;
	char *pmu;           // NULL if the machine has no such cores
	hwloc_bitmap_t cpus; // those that the program may use
	struct counter_source *dram;
	struct counter_plan plan; // empty if its flops cannot be counted
	struct failure failure;
};

struct pmu {
	struct pmu_options options;
	char *cpu_id;
	struct event_table table;
	struct counter_source *sources; // one for each of the table's sets
	struct pmu_core cores[MOST_CORE_TYPES];
	bool hybrid;
	struct counter_source *uncore;
	bool leaves_uncore_to_other_rank; // the first on a node reads it for all, or they would take turns
	struct failure failure;
	char *unavailable;

	// Only while probing.
	struct saved_trials saved;
	struct selftest_buffer buffer;
};

// Whether the program may run on this kind of core.
bool core_is_allowed(const struct pmu_core *core);

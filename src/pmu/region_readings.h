// What the agents read during a region, as readings of rlprof's counters.
#pragma once

#include "model/counts.h"
#include "pmu/agent/shared.h"
#include "pmu/counters.h"

// The times count in nanoseconds of CLOCK_MONOTONIC, and `end_ns` ends what was left open.
double region_seconds(const struct agent_shared *shared, int id, uint64_t end_ns);

// Makes the counters' recent readings those of the region, scaled up to all of its calls. Their totals must
// be final. Returns the doubt of that scaling, as a range around 1.
struct estimate region_readings_load(struct counters *counters, enum counter_kind kind,
				     const struct agent_shared *shared, int id, uint64_t end_ns);

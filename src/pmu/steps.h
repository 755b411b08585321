// The counters' readings at the start of each step of the timeline.
#pragma once

#include "pmu/counters.h"
#include "records/step_clock.h"

// Starts as all zeros.
struct counter_steps {
	struct reading *readings; // by step, and then by counter
};

// Reads the counters for the start of `step`. Their own readings stay as they are.
void counter_steps_read(struct counter_steps *steps, const struct counters *counters, size_t step);
// After step_clock_advance() has paired the steps.
void counter_steps_pair(struct counter_steps *steps, const struct counters *counters);
// Sets the counters' recent readings to those of a step, whose end must have been read.
void counter_steps_load(const struct counter_steps *steps, struct counters *counters, size_t step);
void counter_steps_release(struct counter_steps *steps);

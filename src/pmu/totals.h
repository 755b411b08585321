// Turns the readings of the counters that followed a program into its counts.
#pragma once

#include "model/counts.h"
#include "pmu/counters.h"

// Fills in flops and traffic from the recent readings, with notes on their quality. `measurement` must hold
// the program's times.
void totals_from_counters(const struct counters *counters, bool hybrid, struct measurement *measurement);

// The CPU time of the threads that the counters followed.
double totals_followed_seconds(const struct counters *counters);

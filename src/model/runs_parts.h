// The functions, loops and regions of a measurement that stands for several runs; see runs.h.
#pragma once

#include "model/counts.h"

// In the first two, OTHER_FUNCTIONS gets whatever traffic of the total the listed functions leave.

// Gives each part of `chosen` its own median time and DRAM bytes over all the runs.
void parts_take_medians(struct measurement *chosen, const struct measurement *runs, size_t count);

// Gives each part of `run` the work that it did in `source`, and leaves it its time.
void parts_take_work(struct measurement *run, const struct measurement *source);

// Gives each region the time that it took in `timed`, or else its share of the change in the total.
void regions_take_time(struct measurement *run, const struct measurement *timed);
// The sum of the functions' times has changed. This corrects callers, lines and stacks to match.
void callers_take_time(struct measurement *run, struct estimate functions_before, double functions_after);

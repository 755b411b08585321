// The functions, loops, regions and threads of a measurement that stands for several runs; see runs.h.
#pragma once

#include "model/counts.h"

// Gives each part of `chosen` the median time and DRAM bytes of its namesakes in all the runs. The functions
// keep the time that they have together.
void parts_take_medians(struct measurement *chosen, const struct measurement *runs, size_t count);

// Gives each part of `run` the work of its namesake in `source`, and leaves it its time.
void parts_take_work(struct measurement *run, const struct measurement *source);

void functions_scale_time(struct measurement *run, double factor);
// Gives each region the time of its namesake in `timed`. One that has none is scaled by the factor.
void regions_take_time(struct measurement *run, const struct measurement *timed, double factor);
// Makes the functions' bytes add up to the total's again.
void functions_fit_traffic(struct measurement *run);

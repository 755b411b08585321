// From the readings of counters that took turns to estimates of what they would have counted all along.
#pragma once

#include "model/counts.h"
#include "pmu/perf.h"

// Exact if the counter always ran, and NAN if it never did. `seconds` is the wall time of the reading.
struct estimate scale_reading(struct reading reading, double seconds);

// sum += weight * term, where the weight may be negative.
void estimate_add(struct estimate *sum, double weight, struct estimate term);

// Moves each part that is below 0 to 0, and leaves NAN as it is.
struct estimate estimate_not_negative(struct estimate estimate);

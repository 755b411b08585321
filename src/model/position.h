// Where a point lies on the floating-point or the integer roofline, so that reports treat both alike.
#pragma once

#include "model/arithmetic.h"
#include "model/point.h"

// Rates are in 10^9 flops, integer operations or instructions a second. Instructions have no roofline, so
// for them all but `amount` and `rate` is unknown.
struct position {
	struct estimate amount;
	double rate;
	double roof_rate;       // at which the limiter would be fully used
	double arithmetic_roof; // of its own arithmetic, whatever the limiter
	double peak_rate;
	double intensity, core_intensity, ridge_intensity;
	bool at_least, at_most; // the intensity is only a limit
};

struct position position_on(const struct point *point, enum arithmetic_kind kind);
// By the point's own kind of arithmetic.
struct position position_of(const struct point *point);

// For each working thread. NAN unless the roofs have a measured clock.
double position_instructions_per_cycle(const struct point *point, const struct roofs *roofs);

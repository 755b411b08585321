// Tells fp64 from fp32 in Intel's shared flop counters, with one more counter for all fp32 instructions.
#pragma once

#include "pmu/counters.h"

// The share of a flop counter's recent count that was fp32 though its event is filed under fp64. NAN if the
// counts do not settle it.
double precision_fp32_share(const struct counters *counters, const struct counter *counter);

// Turns a finished survey into roofs.
#pragma once

#include "machine/survey.h"
#include "model/sweep.h"

// Adds the roofs of surveys that ran together. Those of a quiet machine replace those of a busy one;
// otherwise the higher stay. `cpu_quota` is as from host_cpu_quota().
void findings_record(const struct survey *surveys, int count, double cpu_quota, struct roofs *roofs);

// The sweep's kernels are triads, so what they reached is a lower limit for the triad's roof.
void findings_raise_to_sweep(const struct survey *survey, struct roofs *roofs);

void findings_record_sweep(const struct survey *survey, const struct roofs *roofs, struct sweep *sweep);

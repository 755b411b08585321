// What the visits to one benchmark have shown. Noise only ever slows a kernel down, so its best counts.
#pragma once

#include "machine/team.h"

enum { AGREEING_VISITS = 3 };

struct best_rates {
	double best[AGREEING_VISITS]; // the rates of the best undisturbed visits, highest first; else 0
	struct rate_sample fallback;  // the least disturbed sample
};

void best_rates_add(struct best_rates *rates, const struct benchmark_visit *visit);

// 0 if the benchmark never got a CPU.
double best_rates_top(const struct best_rates *rates);

// How far the best visits are apart, as a share of the best. NAN with too few undisturbed ones.
double best_rates_spread(const struct best_rates *rates);

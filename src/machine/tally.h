// What the visits to one job have shown. Noise only ever slows a kernel down, so its best counts.
#pragma once

#include "machine/team.h"

enum { AGREEING_VISITS = 3 };

struct tally {
	double best[AGREEING_VISITS]; // the rates of the best undisturbed visits, highest first; else 0
	struct sample fallback;       // the least disturbed sample
};

void tally_add(struct tally *tally, const struct visit *visit);

// 0 if the job never got a CPU.
double tally_rate(const struct tally *tally);

// How far the best visits are apart, as a share of the best. NAN with too few undisturbed ones.
double tally_spread(const struct tally *tally);

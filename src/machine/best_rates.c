#include "machine/best_rates.h"

#include <math.h>

// While one thread is off its CPU, the others have more of the shared bandwidth, so such a sample can be too
// high.
static const double UNDISTURBED_CPU_SHARE = 0.9;

void best_rates_add(struct best_rates *rates, const struct benchmark_visit *visit)
{
	double rate = 0;
	for (int i = 0; i < SAMPLES_PER_VISIT; i++) {
		const struct rate_sample *sample = &visit->samples[i];
		if (sample->cpu_share >= UNDISTURBED_CPU_SHARE)
			rate = fmax(rate, sample->rate);
		if (sample->cpu_share > rates->fallback.cpu_share)
			rates->fallback = *sample;
	}
	for (int i = 0; i < AGREEING_VISITS; i++) {
		double displaced = fmin(rate, rates->best[i]);
		rates->best[i] = fmax(rate, rates->best[i]);
		rate = displaced;
	}
}

double best_rates_top(const struct best_rates *rates)
{
	return rates->best[0] > 0 ? rates->best[0] : rates->fallback.rate;
}

double best_rates_spread(const struct best_rates *rates)
{
	double last = rates->best[AGREEING_VISITS - 1];
	return last > 0 ? 1 - last / rates->best[0] : NAN;
}

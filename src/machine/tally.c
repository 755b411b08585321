#include "machine/tally.h"

#include <math.h>

// While one thread is away the others have more of the shared bandwidth, so such a sample can be too high.
static const double UNDISTURBED_PRESENCE = 0.9;

void tally_add(struct tally *tally, const struct visit *visit)
{
	double rate = 0;
	for (int i = 0; i < SAMPLES_PER_VISIT; i++) {
		const struct sample *sample = &visit->samples[i];
		if (sample->presence >= UNDISTURBED_PRESENCE)
			rate = fmax(rate, sample->rate);
		if (sample->presence > tally->fallback.presence)
			tally->fallback = *sample;
	}
	for (int i = 0; i < AGREEING_VISITS; i++) {
		double displaced = fmin(rate, tally->best[i]);
		tally->best[i] = fmax(rate, tally->best[i]);
		rate = displaced;
	}
}

double tally_rate(const struct tally *tally)
{
	return tally->best[0] > 0 ? tally->best[0] : tally->fallback.rate;
}

double tally_spread(const struct tally *tally)
{
	double last = tally->best[AGREEING_VISITS - 1];
	return last > 0 ? 1 - last / tally->best[0] : NAN;
}

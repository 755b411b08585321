#include "pmu/scaling.h"

#include <math.h>

// The kernel rotates counters on its tick, which is at most this long on common kernels.
static const double turn_seconds = 0.004;

struct estimate scale_reading(struct reading reading, double seconds)
{
	double count = (double)reading.count;
	if (!reading.running)
		return exactly(NAN);
	if (reading.running >= reading.enabled)
		return exactly(count);
	// The turns that were seen are a sample of all turns. The range is two standard errors for a rate
	// that varies by as much as its mean. Threads may rotate in step, so wall time sets the sample's
	// size.
	double share = (double)reading.running / (double)reading.enabled;
	double turns_seen = fmax(1, seconds * share / turn_seconds);
	double error = 2 * sqrt((1 - share) / turns_seen);
	double value = count / share;
	return (struct estimate){value, fmax(count, value * (1 - error)), value * (1 + error)};
}

void estimate_add(struct estimate *sum, double weight, struct estimate term)
{
	sum->value += weight * term.value;
	sum->low += weight * (weight < 0 ? term.high : term.low);
	sum->high += weight * (weight < 0 ? term.low : term.high);
}

static double not_negative(double number)
{
	return number < 0 ? 0 : number;
}

struct estimate estimate_not_negative(struct estimate estimate)
{
	return (struct estimate){not_negative(estimate.value), not_negative(estimate.low),
				 not_negative(estimate.high)};
}

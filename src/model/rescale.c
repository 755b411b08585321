#include "model/rescale.h"

#include <math.h>

double rescale_factor(double old, double new)
{
	return old > 0 && new >= 0 ? new / old : 1;
}

double capped_share(double part, double whole)
{
	return whole > 0 ? fmin(part / whole, 1) : 0;
}

// An estimate that falls to zero keeps its upper limit, or it would pass for an exact zero.
static struct estimate scaled(struct estimate estimate, double factor)
{
	return factor > 0 ? estimate_scaled(estimate, factor) : (struct estimate){0, 0, estimate.high};
}

struct estimate counts_estimate(const struct counts *counts, enum rescaled what)
{
	return what == RESCALE_TIME ? counts->seconds : counts->dram_bytes;
}

void counts_rescale(struct counts *counts, enum rescaled what, struct estimate better)
{
	double factor = rescale_factor(counts_estimate(counts, what).value, better.value);
	if (what == RESCALE_TIME) {
		counts->seconds = better;
		counts->working_seconds *= factor;
	} else {
		counts->dram_bytes = better;
		counts->traffic[LEVEL_DRAM].read *= factor;
		counts->traffic[LEVEL_DRAM].written *= factor;
		counts->nontemporal_bytes *= factor;
	}
}

void part_rescale(struct part *part, enum rescaled what, struct estimate better)
{
	double factor = rescale_factor(counts_estimate(&part->point.counts, what).value, better.value);
	counts_rescale(&part->point.counts, what, better);
	for (size_t i = 0; i < part->loops.count; i++) {
		struct counts *loop = &part->loops.items[i].point.counts;
		counts_rescale(loop, what, scaled(counts_estimate(loop, what), factor));
	}
}

static double width_towards(struct estimate estimate, double correction)
{
	return fmax(correction > 0 ? estimate.high - estimate.value : estimate.value - estimate.low, 0);
}

struct estimate estimate_corrected(struct estimate part, struct estimate whole, double better)
{
	double correction = better - whole.value;
	double own_width = width_towards(part, correction);
	double whole_width = fmax(width_towards(whole, correction), own_width);
	double share = whole_width > 0 ? own_width / whole_width : part.value / whole.value;
	double value = part.value + share * correction;
	return scaled(part, rescale_factor(part.value, value < 0 ? 0 : value));
}

static bool has_time(const struct part *part)
{
	return part->point.counts.seconds.value > 0;
}

// Returns whether a part stopped at zero, which leaves some of the correction for the others.
static bool correct_times(struct parts *parts, double seconds)
{
	struct counts sum;
	counts_zero(&sum);
	for (size_t i = 0; i < parts->count; i++)
		if (has_time(&parts->items[i]))
			counts_add(&sum, &parts->items[i].point.counts);
	bool stopped = false;
	for (size_t i = 0; i < parts->count; i++) {
		struct part *part = &parts->items[i];
		if (!has_time(part))
			continue;
		part_rescale(part, RESCALE_TIME,
			     estimate_corrected(part->point.counts.seconds, sum.seconds, seconds));
		stopped |= !has_time(part);
	}
	return stopped;
}

void parts_fit_time(struct parts *parts, double seconds)
{
	while (correct_times(parts, seconds))
		continue;
}

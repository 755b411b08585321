#include "pmu/precision.h"

#include <math.h>

// The split is given only if no other way to explain the counts moves more than this share of the flops.
static const double most_doubt = 0.002;

// A shared counter may hold both precisions. The counter of two-lane instructions is not shared, since no
// fp32 instruction has two lanes.
static bool is_shared(const struct counter *counter)
{
	return counter->set->role == ROLE_FLOPS && counter->event->precision == PRECISION_FP64 &&
	       counter->event->width != WIDTH_128;
}

// The counters of one kind of core.
struct core_counters {
	const struct counter *first, *end;
};

static struct core_counters siblings_of(const struct counters *counters, const struct counter *counter)
{
	struct core_counters core = {counter, counter};
	while (core.first > counters->items && core.first[-1].set->core == counter->set->core)
		core.first--;
	while (core.end < counters->items + counters->count && core.end->set->core == counter->set->core)
		core.end++;
	return core;
}

// The fp32 instructions that went to shared counters, or NAN if they were not counted.
static double shared_fp32_instructions(struct core_counters core)
{
	double all = NAN, unshared = 0;
	for (const struct counter *counter = core.first; counter < core.end; counter++) {
		if (counter->set->role == ROLE_FP32_INSTRUCTIONS)
			all = (double)counter->recent.count;
		else if (counter->set->role == ROLE_FLOPS && counter->event->precision == PRECISION_FP32)
			unshared += (double)counter->recent.count;
	}
	return all - unshared;
}

enum order { NARROW_FIRST, WIDE_FIRST };

// How many of these instructions a counter gets, if they fill the shared counters in this order.
static double allotted(struct core_counters core, const struct counter *counter, double instructions,
		       enum order order)
{
	if (!is_shared(counter))
		return 0;
	for (const struct counter *other = core.first; other < core.end; other++) {
		bool earlier = order == NARROW_FIRST ? other->weight < counter->weight
						     : other->weight > counter->weight;
		if (earlier && is_shared(other))
			instructions -= (double)other->recent.count;
	}
	return fmin(fmax(instructions, 0), (double)counter->recent.count);
}

double precision_fp32_share(const struct counters *counters, const struct counter *counter)
{
	struct core_counters core = siblings_of(counters, counter);
	double instructions = shared_fp32_instructions(core), flops = 0, least = 0, most = 0;
	for (const struct counter *other = core.first; other < core.end; other++) {
		if (other->set->role != ROLE_FLOPS)
			continue;
		flops += other->weight * (double)other->recent.count;
		least += other->weight * allotted(core, other, instructions, NARROW_FIRST);
		most += other->weight * allotted(core, other, instructions, WIDE_FIRST);
	}
	if (isnan(instructions) || most - least > most_doubt * flops)
		return NAN;
	// The stray instructions of the rarer precision are most likely scalar.
	double fp32 = allotted(core, counter, instructions, most < flops / 2 ? NARROW_FIRST : WIDE_FIRST);
	return fp32 > 0 ? fp32 / (double)counter->recent.count : 0;
}

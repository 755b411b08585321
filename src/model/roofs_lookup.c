// Finds the roof for a piece of work. Where the roofs leave room for doubt the answer errs upwards, since a
// roof that a program can pass is no roof. fmin() and fmax() pass over NAN, and so over missing roofs.
#include "model/roofs.h"

#include <math.h>

#include "util/util.h"

// The measured roofs of one kind that are nearest to a given number of threads.
struct nearest_roofs {
	int threads;
	double best_within; // the best of no more threads
	int below, above;   // the nearest counts, where `below` may be equal; 0 if there is none
	double at_below, at_above;
};

static void consider(struct nearest_roofs *near, int threads, double value)
{
	if (threads <= near->threads) {
		near->best_within = fmax(near->best_within, value);
		if (threads > near->below || (threads == near->below && value > near->at_below)) {
			near->below = threads;
			near->at_below = value;
		}
	} else if (!near->above || threads < near->above ||
		   (threads == near->above && value > near->at_above)) {
		near->above = threads;
		near->at_above = value;
	}
}

static struct nearest_roofs no_nearest_roofs(int threads)
{
	return (struct nearest_roofs){threads < 1 ? 1 : threads, NAN, 0, 0, NAN, NAN};
}

// The highest roof that the neighbours allow. With 10 measured on 1 thread and 25 on 4, two threads get min(2
// * 10, 25) = 20. It is never less than the roof of fewer threads.
static double most_allowed(const struct nearest_roofs *near)
{
	if (!near->above)
		return near->best_within;
	return fmax(near->best_within, fmin(near->at_above, near->at_below * near->threads / near->below));
}

int roofs_least_threads(const struct roofs *roofs)
{
	int least = 0;
	for (size_t i = 0; i < roofs->compute_count; i++)
		if (least == 0 || roofs->compute[i].threads < least)
			least = roofs->compute[i].threads;
	return least;
}

int roofs_most_threads(const struct roofs *roofs)
{
	int most = 0;
	for (size_t i = 0; i < roofs->compute_count; i++)
		if (roofs->compute[i].threads > most)
			most = roofs->compute[i].threads;
	return most;
}

double roofs_gflops(const struct roofs *roofs, int threads, enum precision precision, enum width width,
		    enum mix mix)
{
	struct nearest_roofs near = no_nearest_roofs(threads);
	for (size_t i = 0; i < roofs->compute_count; i++) {
		const struct compute_roof *roof = &roofs->compute[i];
		if (roofs->on_paper ||
		    (roof->precision == precision && roof->width == width && roof->mix == mix))
			consider(&near, roof->threads, roof->gflops);
	}
	return most_allowed(&near);
}

double roofs_gb_per_s(const struct roofs *roofs, int threads, enum level level, enum access access)
{
	struct nearest_roofs near = no_nearest_roofs(threads);
	for (size_t i = 0; i < roofs->memory_count; i++) {
		const struct memory_roof *roof = &roofs->memory[i];
		if (roof->level == level && (roofs->on_paper || roof->access == access))
			consider(&near, roof->threads, roof->gb_per_s);
	}
	return most_allowed(&near);
}

double roofs_gflops_of_width(const struct roofs *roofs, int threads, enum precision precision,
			     enum width width)
{
	double best = NAN;
	for (int mix = 0; mix < MIX_COUNT; mix++)
		best = fmax(best, roofs_gflops(roofs, threads, precision, width, mix));
	return best;
}

double roofs_peak_gflops(const struct roofs *roofs, int threads, enum precision precision)
{
	// This is called for every function, so it makes one pass over the roofs and not one for each kind.
	struct nearest_roofs kinds[WIDTH_COUNT * MIX_COUNT];
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		kinds[i] = no_nearest_roofs(threads);
	for (const struct compute_roof *roof = roofs->compute; roof < roofs->compute + roofs->compute_count;
	     roof++)
		if (roofs->on_paper || roof->precision == precision)
			consider(&kinds[roofs->on_paper ? 0 : roof->width * MIX_COUNT + roof->mix],
				 roof->threads, roof->gflops);
	double peak = NAN;
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		peak = fmax(peak, most_allowed(&kinds[i]));
	return peak;
}

double roofs_peak_gb_per_s(const struct roofs *roofs, int threads, enum level level)
{
	double peak = NAN;
	for (int access = 0; access < ACCESS_COUNT; access++)
		peak = fmax(peak, roofs_gb_per_s(roofs, threads, level, access));
	return peak;
}

// The execution units of a core. They work at the same time, so the busiest one sets the pace.
enum execution_unit { UNIT_ADDERS, UNIT_MULTIPLIERS, UNIT_DIVIDER, UNIT_ISSUE, UNIT_WHOLE, UNIT_COUNT };

struct demand {
	double nanoseconds[UNIT_COUNT];
	double flops; // those that have a roof
};

static void charge(struct demand *demand, enum execution_unit unit, double flops, double gflops)
{
	if (flops > 0 && gflops > 0)
		demand->nanoseconds[unit] += flops / gflops;
}

static void charge_whole(struct demand *demand, double flops, double gflops)
{
	charge(demand, UNIT_WHOLE, flops, gflops);
	if (flops > 0 && gflops > 0)
		demand->flops += flops;
}

static void charge_operations(struct demand *demand, const struct roofs *roofs, int threads,
			      enum precision precision, enum width width, const double flops[OPERATION_COUNT])
{
	double roof[MIX_COUNT];
	for (int mix = 0; mix < MIX_COUNT; mix++)
		roof[mix] = roofs_gflops(roofs, threads, precision, width, mix);

	charge(demand, UNIT_ADDERS, flops[OPERATION_ADD], roof[MIX_ADD]);
	charge(demand, UNIT_MULTIPLIERS, flops[OPERATION_MUL], roof[MIX_MUL]);
	charge(demand, UNIT_MULTIPLIERS, flops[OPERATION_FMA], roof[MIX_FMA]);
	charge(demand, UNIT_DIVIDER, flops[OPERATION_DIV], roof[MIX_DIV]);

	// Adders and multipliers may be the same units, or share ports, so all their work is also charged
	// together. A fused multiply-add is two flops in one issue slot.
	double turns = flops[OPERATION_ADD] + flops[OPERATION_MUL] + flops[OPERATION_FMA] / 2;
	if (roof[MIX_MUL_ADD] > 0)
		charge(demand, UNIT_ISSUE, turns,
		       fmax(fmax(roof[MIX_MUL_ADD], roof[MIX_FMA] / 2), fmax(roof[MIX_ADD], roof[MIX_MUL])));
}

static void charge_precision(struct demand *demand, const struct roofs *roofs, int threads,
			     enum precision precision, const struct counts *counts)
{
	double unplaced = counts->flops_by_precision[precision];
	for (int width = 0; width < WIDTH_COUNT; width++) {
		double flops = counts->flops_by_width[precision][width];
		double roof = flops > 0 ? roofs_gflops_of_width(roofs, threads, precision, width) : NAN;
		if (isnan(roof))
			continue;
		charge_whole(demand, flops, roof);
		charge_operations(demand, roofs, threads, precision, width,
				  counts->flops_by_operation[precision][width]);
		unplaced -= flops;
	}
	// The remaining flops are of unknown width, or of one that this machine lacks. They get the peak.
	if (unplaced > 0)
		charge_whole(demand, unplaced, roofs_peak_gflops(roofs, threads, precision));
}

// Some counters know only the lanes of an instruction, so 256-bit fp32 is recorded as 512-bit fp64: both have
// 8. The roof must allow for either, and they can differ: a core with one 512-bit unit has two of 256 bits.
static double best_of_lanes(const struct roofs *roofs, int threads, enum precision precision,
			    enum width width)
{
	double best = roofs_gflops_of_width(roofs, threads, precision, width);
	if (precision != PRECISION_FP64 || width == WIDTH_128)
		return best;
	return fmax(best,
		    roofs_gflops_of_width(roofs, threads, PRECISION_FP32, width_of_as_many_floats(width)));
}

static void charge_unknown_precision(struct demand *demand, const struct roofs *roofs, int threads,
				     const struct counts *counts)
{
	for (int precision = 0; precision < PRECISION_COUNT; precision++)
		for (int width = 0; width < WIDTH_COUNT; width++)
			if (counts->flops_by_width[precision][width] > 0)
				charge_whole(demand, counts->flops_by_width[precision][width],
					     best_of_lanes(roofs, threads, precision, width));
	charge_whole(demand, counts->flops.value - demand->flops,
		     fmax(roofs_peak_gflops(roofs, threads, PRECISION_FP64),
			  roofs_peak_gflops(roofs, threads, PRECISION_FP32)));
}

double roofs_matching_gflops(const struct roofs *roofs, int threads, const struct counts *counts)
{
	struct demand demand = {0};
	bool precision_known = false;
	for (int precision = 0; precision < PRECISION_COUNT; precision++)
		precision_known |= counts->flops_by_precision[precision] > 0;
	for (int precision = 0; precision_known && precision < PRECISION_COUNT; precision++)
		charge_precision(&demand, roofs, threads, precision, counts);
	if (!precision_known)
		charge_unknown_precision(&demand, roofs, threads, counts);
	double flops = counts->flops.value;
	if (!(flops > 0 && demand.flops >= flops / 2))
		return NAN;

	double nanoseconds = 0;
	for (int unit = 0; unit < UNIT_COUNT; unit++)
		nanoseconds = fmax(nanoseconds, demand.nanoseconds[unit]);
	return flops / nanoseconds;
}

double roofs_int_gops(const struct roofs *roofs, int threads, enum element element, enum width width)
{
	struct nearest_roofs near = no_nearest_roofs(threads);
	for (size_t i = 0; i < roofs->integer_count; i++) {
		const struct integer_roof *roof = &roofs->integer[i];
		if (roof->element == element && roof->width == width)
			consider(&near, roof->threads, roof->gops);
	}
	return most_allowed(&near);
}

double roofs_peak_int_gops(const struct roofs *roofs, int threads, enum element element)
{
	double peak = NAN;
	for (enum width width = WIDTH_128; width < WIDTH_COUNT; width++)
		peak = fmax(peak, roofs_int_gops(roofs, threads, element, width));
	return peak;
}

// Elements of different sizes may run side by side, as int8 products do with the int32 adds of their sums. So
// the size that needs the most time sets the pace.
double roofs_matching_int_gops(const struct roofs *roofs, int threads, const struct counts *counts)
{
	double longest = 0, ops_with_roof = 0;
	for (enum element element = 0; element < ELEMENT_COUNT; element++) {
		double nanoseconds = 0;
		for (enum width width = WIDTH_128; width < WIDTH_COUNT; width++) {
			double ops = counts->int_ops_by_width[element][width];
			if (!(ops > 0))
				continue;
			// A machine that lacks the width would do the work at another.
			double gops = roofs_int_gops(roofs, threads, element, width);
			if (isnan(gops))
				gops = roofs_peak_int_gops(roofs, threads, element);
			if (isnan(gops))
				continue;
			nanoseconds += ops / gops;
			ops_with_roof += ops;
		}
		longest = fmax(longest, nanoseconds);
	}
	return longest > 0 && ops_with_roof >= counts->int_ops / 2 ? counts->int_ops / longest : NAN;
}

// The share of writes in the traffic of each access. Below L1, a stored line is read as well.
static double write_share(enum level level, enum access access)
{
	static const double in_core[ACCESS_COUNT] = {0, 1.0 / 2, 1.0 / 3, 1.0 / 2, 1.0 / 2};
	static const double in_lines[ACCESS_COUNT] = {0, 1.0 / 3, 1.0 / 4, 1.0 / 2, 1.0 / 2};
	return level == LEVEL_L1 ? in_core[access] : in_lines[access];
}

double roofs_matching_gb_per_s(const struct roofs *roofs, int threads, enum level level,
			       const struct counts *counts)
{
	struct traffic traffic = counts->traffic[level];
	double share = traffic.written / (traffic.read + traffic.written);
	if (isnan(share))
		return roofs_peak_gb_per_s(roofs, threads, level);
	share = fmin(share, write_share(level, ACCESS_UPDATE));

	double roof[ACCESS_COUNT];
	for (int access = 0; access < ACCESS_COUNT; access++)
		roof[access] = roofs_gb_per_s(roofs, threads, level, access);
	if (counts->nontemporal_bytes <= traffic.written / 100)
		roof[ACCESS_NONTEMPORAL] = NAN;

	// A program could alternate between two of the measured access patterns, one with a smaller share of
	// writes than its own and one with a larger. The roof is the best such mix.
	double best = NAN;
	for (int low = 0; low < ACCESS_COUNT; low++) {
		for (int high = 0; high < ACCESS_COUNT; high++) {
			double from = write_share(level, low), to = write_share(level, high);
			if (from > share || to < share)
				continue;
			double weight = to > from ? (share - from) / (to - from) : 0;
			best = fmax(best, 1 / ((1 - weight) / roof[low] + weight / roof[high]));
		}
	}
	return isnan(best) ? roofs_peak_gb_per_s(roofs, threads, level) : best;
}

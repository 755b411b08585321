#include "report/remedies.h"

#include <math.h>

#include "report/figure.h"
#include "report/rows.h"
#include "report/units.h"

// Smaller gains are within the noise of the roofs.
static const double least_gain = 1.4;
static const double notable_share = 0.15;
// Rewriting an algorithm seldom does away with more of its bytes, its flops or its overheads than this.
static const double likely_cut = 0.5;
// About what a load from DRAM takes when nothing overlaps it.
static const double seconds_per_miss = 100e-9, line_bytes = 64;

static double own_fraction(const struct point *point, double outside)
{
	return point->fraction_of_roof / fmax(1 - outside, fmin(point->fraction_of_roof, 1));
}

static double next_fraction(const struct point *point)
{
	double next = 0;
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
		if (resource != point->limiter)
			next = fmax(next, point->resources[resource].fraction);
	return next;
}

// If the limiter's work shrank to this share, the point would speed up until the next resource limits it.
static double saving_by_shrinking(const struct point *point, double share, double outside)
{
	double next = next_fraction(point) / own_fraction(point, outside);
	return fmax(1 - outside - fmax(share * (1 - outside), next), 0);
}

// The widest vectors for which there is a roof. Tiles take another algorithm.
static enum width widest_width(const struct point *point, const struct roofs *roofs)
{
	int precision = point_main_precision(&point->counts);
	enum width width = WIDTH_512;
	while (width > WIDTH_SCALAR &&
	       isnan(roofs_gflops_of_width(roofs, point->roof_threads,
					   precision < 0 ? PRECISION_FP64 : precision, width)))
		width--;
	return width;
}

static void move_flops(double *from, double *to)
{
	if (*from > 0) {
		*to = fmax(*to, 0) + *from;
		*from = 0;
	}
}

static void fuse(double flops[OPERATION_COUNT])
{
	double pairs = fmin(flops[OPERATION_ADD], flops[OPERATION_MUL]);
	flops[OPERATION_ADD] -= pairs;
	flops[OPERATION_MUL] -= pairs;
	flops[OPERATION_FMA] += 2 * pairs;
}

static double gain_from_integer_vectors(const struct point *point, const struct roofs *roofs)
{
	enum width widest = widest_width(point, roofs);
	struct counts best = point->counts;
	for (enum element element = 0; element < ELEMENT_COUNT; element++)
		for (enum width width = 0; width < widest; width++)
			move_flops(&best.int_ops_by_width[element][width],
				   &best.int_ops_by_width[element][widest]);
	return roofs_matching_int_gops(roofs, point->roof_threads, &best) /
	       point->resources[RESOURCE_INT].roof;
}

static int limiting_width(const struct point *point)
{
	return point->limiter == RESOURCE_INT ? point_main_int_width(&point->counts)
					      : point_main_width(&point->counts);
}

// How much higher the roof is for the same operations, as the best compiler could write them. The peak is no
// measure of that: divisions stay slow, and it may take more additions than the code has.
static double gain_from_vectors(const struct point *point, const struct roofs *roofs)
{
	if (point->limiter == RESOURCE_INT)
		return gain_from_integer_vectors(point, roofs);
	enum width widest = widest_width(point, roofs);
	struct counts best = point->counts;
	for (enum precision precision = 0; precision < PRECISION_FP80; precision++) {
		for (enum width width = 0; width < widest; width++) {
			move_flops(&best.flops_by_width[precision][width],
				   &best.flops_by_width[precision][widest]);
			for (enum operation operation = 0; operation < OPERATION_COUNT; operation++)
				move_flops(&best.flops_by_operation[precision][width][operation],
					   &best.flops_by_operation[precision][widest][operation]);
		}
	}
	double unfused = roofs_matching_gflops(roofs, point->roof_threads, &best);
	for (enum precision precision = 0; precision < PRECISION_FP80; precision++)
		if (roofs_gflops(roofs, point->roof_threads, precision, widest, MIX_FMA) > 0)
			fuse(best.flops_by_operation[precision][widest]);
	return fmax(unfused, roofs_matching_gflops(roofs, point->roof_threads, &best)) /
	       point->resources[RESOURCE_FP].roof;
}

// Lines that were read although no load asked for that many bytes were fetched for stores.
static double store_fill_share(const struct counts *counts)
{
	struct traffic dram = counts->traffic[LEVEL_DRAM], core = counts->traffic[LEVEL_L1];
	double cached_stores = fmin(dram.written, core.written) - counts->nontemporal_bytes;
	double unasked = dram.read - core.read;
	return cached_stores > 0 && unasked > 0 ? fmin(unasked, cached_stores) / counts->dram_bytes.value : 0;
}

static double dram_reads(const struct point *point)
{
	return point->counts.traffic[LEVEL_DRAM].read / line_bytes;
}

static bool waits_for_dram(const struct point *point)
{
	return dram_reads(point) * seconds_per_miss > notable_share * point->counts.working_seconds;
}

// One chain of dependent operations reaches less than a tenth of its roof.
static bool is_about_arithmetic(const struct point *point)
{
	static const double least_fraction = 0.04;
	return point->bound == BOUND_COMPUTE ||
	       (point->bound == BOUND_NEITHER && resource_is_arithmetic(point->limiter) &&
		point->fraction_of_roof >= least_fraction && !waits_for_dram(point));
}

static bool applies(enum remedy remedy, const struct point *point, const struct roofs *roofs, double outside)
{
	bool is_at_roof = own_fraction(point, outside) >= AT_THE_ROOF;
	switch (remedy) {
	case REMEDY_VECTORISE:
		return point->bound == BOUND_COMPUTE && gain_from_vectors(point, roofs) >= least_gain;
	case REMEDY_STORE_FILLS:
		return point->bound == BOUND_MEMORY && point->limiter == RESOURCE_DRAM &&
		       store_fill_share(&point->counts) >= notable_share;
	case REMEDY_FEWER_BYTES:
	case REMEDY_STALLED_MEMORY:
		return point->bound == BOUND_MEMORY && is_at_roof == (remedy == REMEDY_FEWER_BYTES);
	case REMEDY_FEWER_FLOPS:
		return point->bound == BOUND_COMPUTE && is_at_roof &&
		       !(gain_from_vectors(point, roofs) >= least_gain);
	case REMEDY_STALLED_ARITHMETIC:
		return is_about_arithmetic(point) && !is_at_roof;
	default:
		return point->bound == BOUND_NEITHER && !is_at_roof && !is_about_arithmetic(point) &&
		       waits_for_dram(point) == (remedy == REMEDY_LATENCY);
	}
}

double remedy_saving(enum remedy remedy, const struct point *point, const struct roofs *roofs, double outside)
{
	if (!(outside < 1) || point_is_well_above_roof(point) || !applies(remedy, point, roofs, outside))
		return 0;
	switch (remedy) {
	case REMEDY_VECTORISE:
		// Loads get wider too, so the next resource holds it back only at its own roof.
		return fmax(
			1 - outside -
				fmax((1 - outside) / gain_from_vectors(point, roofs), next_fraction(point)),
			0);
	case REMEDY_STORE_FILLS:
		return saving_by_shrinking(point, 1 - store_fill_share(&point->counts), outside);
	case REMEDY_FEWER_BYTES:
	case REMEDY_FEWER_FLOPS:
		return saving_by_shrinking(point, 1 - likely_cut, outside);
	case REMEDY_OTHER_WORK:
		return (1 - outside) * likely_cut;
	default:
		return (1 - outside) * (1 - own_fraction(point, outside));
	}
}

int remedy_wording(enum remedy remedy, const struct point *point)
{
	_Static_assert((int)WIDTH_COUNT <= (int)MOST_WORDINGS, "each width has a wording");
	int wording = remedy == REMEDY_VECTORISE     ? limiting_width(point)
		      : remedy == REMEDY_FEWER_BYTES ? point->limiter
						     : 0;
	return wording < 0 ? 0 : wording;
}

static void describe_vectors(char **text, const struct point *point, const struct roofs *roofs)
{
	int width = limiting_width(point), widest = widest_width(point, roofs);
	struct figure gain = figure(gain_from_vectors(point, roofs));
	// Compilers stop at 256 bits on most CPUs that have 512.
	const char *flag = widest == WIDTH_512 ? " -mprefer-vector-width=512" : "";
	if (width <= WIDTH_SCALAR)
		append(text,
		       "Scalar code: the vector roof is %sx higher. Try -O3 -march=native; sums and math "
		       "functions need -ffast-math too.",
		       gain.text);
	else if (width < widest)
		append(text,
		       "%d-bit vectors: the roof for %d bits is %sx higher. Try -march=native%s, or a "
		       "library built for this CPU.",
		       roof_width_bits[width], roof_width_bits[widest], gain.text, flag);
	else
		append(text,
		       "With all of it in vectors, and multiply-adds fused, the roof is %sx higher. Try "
		       "-march=native -ffast-math.",
		       gain.text);
}

// A little over the roof is noise.
static struct figure nearness(double fraction)
{
	return fraction > 1 ? (struct figure){"the limit"} : figure_percent(fraction);
}

static void describe_fewer_bytes(char **text, const struct point *point, double fraction)
{
	static const char *const levels[LEVEL_COUNT] = {"L1", "L2", "L3", "DRAM"};
	static const char *const means[LEVEL_COUNT] = {
		"Keep values in registers by unrolling and fusing loops.",
		"Work on blocks that fit in L1, or fuse loops so that each load is used more than once.",
		"Work on blocks that fit in L2, or fuse loops so that each load is used more than once.",
		"Fuse loops, work on blocks that fit in cache, or use smaller types.",
	};
	if (!resource_is_arithmetic(point->limiter))
		append(text, "At %s of %s bandwidth, only fewer bytes will help. %s", nearness(fraction).text,
		       levels[point->limiter], means[point->limiter]);
}

void remedy_describe(char **text, enum remedy remedy, const struct point *point, const struct roofs *roofs,
		     double outside)
{
	double fraction = own_fraction(point, outside);
	bool cites_fraction = remedy >= REMEDY_FEWER_BYTES && remedy <= REMEDY_STALLED_ARITHMETIC;
	if (cites_fraction && outside >= notable_share)
		append(text, "The kernel and waiting take %s of this code's time. As for the rest: ",
		       figure_percent(outside).text);
	switch (remedy) {
	case REMEDY_VECTORISE:
		describe_vectors(text, point, roofs);
		break;
	case REMEDY_STORE_FILLS:
		append(text,
		       "%s of the traffic is store fills: lines fetched only to be overwritten. Use "
		       "non-temporal stores, or update in place.",
		       figure_percent(store_fill_share(&point->counts)).text);
		break;
	case REMEDY_FEWER_BYTES:
		describe_fewer_bytes(text, point, fraction);
		break;
	case REMEDY_FEWER_FLOPS:
		append(text, "At %s of its roof, only fewer or cheaper %s will help.",
		       nearness(fraction).text,
		       units_of(point->limiter == RESOURCE_INT ? ARITHMETIC_INT : ARITHMETIC_FP).plural);
		break;
	case REMEDY_STALLED_MEMORY:
		append(text,
		       "The same bytes could move %sx as fast. Look for scattered or dependent loads, and "
		       "for other work between them.",
		       figure(1 / fraction).text);
		break;
	case REMEDY_STALLED_ARITHMETIC:
		if (limiting_width(point) < 0) {
			append(text,
			       "Its own instructions may be at their limit; --backend instrument can tell.");
			break;
		}
		append(text,
		       "The same instructions could run %sx as fast. Look for chains of dependent "
		       "operations, such as a sum into one variable, and for other work between them.",
		       figure(1 / fraction).text);
		break;
	case REMEDY_LATENCY:
		append(text,
		       "The likely limit is DRAM latency: a line arrives every %s ns. Put data that is used "
		       "together side by side, or let several loads run at once.",
		       figure(1e9 * point->counts.working_seconds / dram_reads(point)).text);
		break;
	default:
		append(text,
		       "The time goes to integer work, branches, calls or loads that wait for each other, "
		       "which a roofline does not show. If the code is compiled, check that it was "
		       "optimised (-O2).");
	}
}

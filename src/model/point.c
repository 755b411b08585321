#include "model/point.h"

#include <math.h>

#include "model/position.h"

_Static_assert((int)RESOURCE_DRAM == (int)LEVEL_DRAM && (int)RESOURCE_FP == (int)LEVEL_COUNT,
	       "a level is its own resource");

// A point that is below this fraction of every roof has no bound by the roofline.
static const double least_bound_fraction = 0.1;
// Noise in times and roofs can put a point above its roof, up to this fraction.
static const double most_sound_fraction = 1.15;
// L1 is the limiter only from this fraction on, since ordinary integer code reaches a quarter of its roof.
static const double least_l1_fraction = 0.4;
// Where something went uncounted, a resource must explain this much of the time to be named the bound.
static const double decisive_fraction = 0.5;
// The model's savings are accurate to about this share of the time. Two that are closer together could be in
// either order, which makes the bound borderline.
static const double close_savings = 0.1;
// A point is neither memory-bound nor compute-bound if the kernel and waiting take more than this.
static const double most_of_time = 0.5;
// Helper threads and timing errors can add this much to the mean number of threads: 1.1 still counts as one.
static const double notable_thread_share = 0.1;
// This is a tenth of the speed of the slowest arithmetic, x87 division. Below it, arithmetic cannot be the
// limiter, even if its roof is unknown.
static const double negligible_gflops = 0.01;

int point_roof_threads(const struct counts *counts)
{
	enum { MOST_THREADS = 1 << 20 };
	double threads = counts->working_seconds / counts->seconds.value;
	return isfinite(threads) && threads > 1 ? (int)lround(fmin(threads, MOST_THREADS)) : 1;
}

static int index_of_largest(const double *values, int count)
{
	int largest = -1;
	for (int i = 0; i < count; i++)
		if (values[i] > (largest < 0 ? 0 : values[largest]))
			largest = i;
	return largest;
}

int point_main_precision(const struct counts *counts)
{
	return index_of_largest(counts->flops_by_precision, PRECISION_COUNT);
}

double point_flops_of_width(const struct counts *counts, enum width width)
{
	double flops = 0;
	for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
		flops += fmax(counts->flops_by_width[precision][width], 0);
	return flops;
}

int point_main_width(const struct counts *counts)
{
	double flops[WIDTH_COUNT];
	for (enum width width = 0; width < WIDTH_COUNT; width++)
		flops[width] = point_flops_of_width(counts, width);
	return index_of_largest(flops, WIDTH_COUNT);
}

int point_main_element(const struct counts *counts)
{
	double ops[ELEMENT_COUNT];
	for (enum element element = 0; element < ELEMENT_COUNT; element++)
		ops[element] = counts_int_ops_of_element(counts, element);
	return index_of_largest(ops, ELEMENT_COUNT);
}

int point_main_int_width(const struct counts *counts)
{
	int element = point_main_element(counts);
	return element < 0 ? -1 : index_of_largest(counts->int_ops_by_width[element], WIDTH_COUNT);
}

static bool is_integer_work(const struct point *point)
{
	return arithmetic_of(&point->counts) == ARITHMETIC_INT;
}

static double quotient(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : NAN;
}

// Where a PMU counts only reads or only writes, this returns those, as a lower limit on the traffic.
static double bytes_at(const struct counts *counts, enum level level)
{
	struct traffic traffic = counts->traffic[level];
	if (level == LEVEL_DRAM)
		return counts->dram_bytes.value;
	if (isnan(traffic.read) || isnan(traffic.written))
		return fmax(traffic.read, traffic.written);
	return traffic.read + traffic.written;
}

static bool has_only_dram_reads(const struct counts *counts)
{
	return !isnan(counts->traffic[LEVEL_DRAM].read) && isnan(counts->traffic[LEVEL_DRAM].written);
}

// Returns operations / bytes. If no traffic was seen, it divides by the top of the bytes' range, which gives
// a lower limit on the intensity.
static double per_dram_byte(double operations, struct estimate bytes)
{
	return operations == 0 ? 0 : quotient(operations, bytes.value == 0 ? bytes.high : bytes.value);
}

static void find_intensities(struct point *point)
{
	double flops = point->counts.flops.value;
	struct estimate bytes = point->counts.dram_bytes;
	point->intensity_at_least = flops > 0 && bytes.value == 0;
	point->intensity_at_most = flops > 0 && bytes.value > 0 && has_only_dram_reads(&point->counts);
	point->intensity = per_dram_byte(flops, bytes);
	point->int_intensity = per_dram_byte(point->counts.int_ops, bytes);
	double core_bytes = bytes_at(&point->counts, LEVEL_L1);
	point->core_intensity = flops == 0 && !isnan(core_bytes) ? 0 : quotient(flops, core_bytes);
}

static struct resource_use use_of(double amount, double seconds, double roof)
{
	double rate = quotient(amount / 1e9, seconds);
	return (struct resource_use){rate, roof, rate == 0 ? 0 : quotient(rate, roof)};
}

static void find_resource_use(struct point *point, const struct roofs *roofs)
{
	const struct counts *counts = &point->counts;
	double seconds = counts->seconds.value;
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		point->resources[level] =
			use_of(bytes_at(counts, level), seconds,
			       roofs_matching_gb_per_s(roofs, point->roof_threads, level, counts));
	point->resources[RESOURCE_FP] = use_of(counts->flops.value, seconds,
					       roofs_matching_gflops(roofs, point->roof_threads, counts));
	point->gflops = point->resources[RESOURCE_FP].rate;
	point->resources[RESOURCE_INT] =
		use_of(counts->int_ops, seconds, roofs_matching_int_gops(roofs, point->roof_threads, counts));
	point->int_gops = counts->int_ops == 0 ? 0 : point->resources[RESOURCE_INT].rate;
}

static enum bound side_of_ridge(struct position position)
{
	if (isnan(position.intensity) || isnan(position.ridge_intensity))
		return BOUND_UNKNOWN;
	return position.intensity < position.ridge_intensity ? BOUND_MEMORY : BOUND_COMPUTE;
}

static void find_ridge(struct point *point, const struct roofs *roofs)
{
	int precision = point_main_precision(&point->counts);
	point->peak_gflops =
		roofs_peak_gflops(roofs, point->roof_threads, precision < 0 ? PRECISION_FP64 : precision);
	double gflops = point->resources[RESOURCE_FP].roof;
	if (precision < 0)
		point->peak_gflops = fmax(point->peak_gflops, gflops);
	if (isnan(gflops))
		gflops = roofs_peak_gflops(roofs, point->roof_threads, PRECISION_FP64);
	point->ridge_intensity = quotient(gflops, point->resources[RESOURCE_DRAM].roof);

	int element = point_main_element(&point->counts);
	point->peak_int_gops = element < 0 ? NAN : roofs_peak_int_gops(roofs, point->roof_threads, element);
	point->ridge_side =
		side_of_ridge(position_on(point, is_integer_work(point) ? ARITHMETIC_INT : ARITHMETIC_FP));
}

static enum resource find_limiter(const double fractions[RESOURCE_COUNT])
{
	enum resource limiter = RESOURCE_UNKNOWN;
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		double least = limiter == RESOURCE_UNKNOWN ? 0 : fractions[limiter];
		if (fractions[resource] >= (resource == RESOURCE_L1 ? least_l1_fraction : least))
			limiter = resource;
	}
	return limiter;
}

// BOUND_NEITHER stands for "far below every roof" here.
static enum bound find_bound(const double fractions[RESOURCE_COUNT], bool sees_everything)
{
	enum resource limiter = find_limiter(fractions);
	if (limiter == RESOURCE_UNKNOWN || (!sees_everything && fractions[limiter] < decisive_fraction))
		return BOUND_UNKNOWN;
	if (fractions[limiter] < least_bound_fraction)
		return BOUND_NEITHER;
	return resource_is_arithmetic(limiter) ? BOUND_COMPUTE : BOUND_MEMORY;
}

// Works out the fraction of each roof that the point would have with these seconds and these DRAM bytes.
static void fractions_at(const struct point *point, double seconds, double dram_bytes,
			 double fractions[RESOURCE_COUNT])
{
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
		fractions[resource] =
			point->resources[resource].fraction * (point->counts.seconds.value / seconds);
	fractions[RESOURCE_DRAM] = use_of(dram_bytes, seconds, point->resources[RESOURCE_DRAM].roof).fraction;
	if (!is_integer_work(point))
		fractions[RESOURCE_INT] = NAN;
}

bool point_is_well_above_roof(const struct point *point)
{
	return point->fraction_of_roof > most_sound_fraction;
}

bool point_is_in_doubt(const struct point *point)
{
	return point->borderline || point_is_well_above_roof(point);
}

// Whether traffic that was not counted could make the point memory-bound.
static bool leaves_time_unexplained(const struct point *point)
{
	return point->bound != BOUND_MEMORY && point->fraction_of_roof < decisive_fraction &&
	       point->threads >= least_bound_fraction;
}

bool point_may_hide_cache_limit(const struct point *point)
{
	return isnan(point->resources[RESOURCE_L2].rate) && leaves_time_unexplained(point);
}

// Where only reads were counted, the range of the bytes allows one write-back for each read. Streaming stores
// write without reading, so their traffic can lie above that range.
static bool may_hide_streaming_stores(const struct point *point)
{
	return has_only_dram_reads(&point->counts) && leaves_time_unexplained(point);
}

static void judge_by_roofs(struct point *point, bool incomplete)
{
	struct estimate seconds = point->counts.seconds, bytes = point->counts.dram_bytes;
	double fractions[RESOURCE_COUNT], least[RESOURCE_COUNT], most[RESOURCE_COUNT];
	fractions_at(point, seconds.value, bytes.value, fractions);
	fractions_at(point, seconds.high, bytes.low, least);
	fractions_at(point, seconds.low, bytes.high, most);

	bool sees_arithmetic = !isnan(fractions[RESOURCE_FP]) || point->gflops < negligible_gflops;
	if (is_integer_work(point) && isnan(fractions[RESOURCE_INT]) &&
	    !(point->int_gops < negligible_gflops))
		sees_arithmetic = false;
	bool sees_everything = !incomplete && sees_arithmetic && !isnan(fractions[RESOURCE_DRAM]);
	bool hardly_ran = !incomplete && point->threads < least_bound_fraction;

	point->limiter = find_limiter(fractions);
	point->fraction_of_roof = point->limiter == RESOURCE_UNKNOWN ? NAN : fractions[point->limiter];
	point->roof_gflops = point->gflops == 0 ? 0 : quotient(point->gflops, point->fraction_of_roof);
	point->bound = find_bound(fractions, sees_everything || hardly_ran);
	bool ranges_disagree =
		find_bound(least, true) != point->bound || find_bound(most, true) != point->bound;
	point->borderline =
		point->bound != BOUND_UNKNOWN && !hardly_ran &&
		(ranges_disagree || point_may_hide_cache_limit(point) || may_hide_streaming_stores(point));
}

// If widths were not counted, the point is held to the roof of the widest vectors. Scalar code that runs at
// its own limit then looks far below the roof.
bool point_may_be_scalar_bound(const struct point *point, const struct roofs *roofs)
{
	if (point_main_width(&point->counts) >= 0 || point->fraction_of_roof >= decisive_fraction)
		return false;
	double scalar_roof = roofs_gflops(roofs, point->roof_threads, PRECISION_FP64, WIDTH_SCALAR, MIX_ADD);
	return point->gflops / scalar_roof > fmax(point->fraction_of_roof, least_bound_fraction);
}

static bool is_far_below_roofs(const struct point *point)
{
	return point->fraction_of_roof < least_bound_fraction;
}

static void give_verdict(struct point *point, enum bound bound, bool borderline)
{
	point->bound = bound;
	point->borderline = borderline;
}

void point_allow_for_time_outside(struct point *point, double share)
{
	if (point->bound == BOUND_UNKNOWN && is_far_below_roofs(point) && share > most_of_time)
		give_verdict(point, BOUND_NEITHER, false);
}

static enum bound bound_by_model(const struct causes *causes)
{
	return causes->perfect_memory > causes->perfect_core ? BOUND_MEMORY : BOUND_COMPUTE;
}

bool point_is_judged_by_model(const struct point *point)
{
	return causes_explain_time(&point->counts) && point->bound == bound_by_model(&point->counts.causes);
}

static void judge(struct point *point, bool incomplete, const struct roofs *roofs)
{
	const struct causes *causes = &point->counts.causes;
	judge_by_roofs(point, incomplete);
	if (point->limiter == RESOURCE_UNKNOWN)
		return;
	if (causes_measured_share(&point->counts) > most_of_time) {
		give_verdict(point, BOUND_NEITHER, false);
	} else if (!incomplete && causes_explain_time(&point->counts)) {
		give_verdict(point, bound_by_model(causes),
			     fabs(causes->perfect_memory - causes->perfect_core) < close_savings);
	} else if (point->bound == BOUND_NEITHER) {
		give_verdict(point, BOUND_UNKNOWN, false);
		point_allow_for_time_outside(point, 1 - point->threads);
	} else if (point->bound == BOUND_MEMORY && point_may_be_scalar_bound(point, roofs)) {
		point->borderline = true;
	}
}

static void place_under(struct point *point, int threads, bool incomplete, const struct roofs *roofs)
{
	// A merged job has roofs for one thread count only, that of all its cores.
	int least_threads = roofs_least_threads(roofs), most_threads = roofs_most_threads(roofs);
	threads = threads < least_threads ? least_threads : threads;
	point->roof_threads = most_threads > 0 && threads > most_threads ? most_threads : threads;
	find_resource_use(point, roofs);
	find_ridge(point, roofs);
	judge(point, incomplete, roofs);
}

struct point point_place(const struct counts *counts, bool incomplete, const struct roofs *roofs)
{
	struct point point = {.counts = *counts,
			      .threads = quotient(counts->working_seconds, counts->seconds.value)};
	find_intensities(&point);
	int threads = point_roof_threads(counts);
	place_under(&point, threads, incomplete, roofs);
	// A mean of 1.4 threads rounds to 1, but can do more than one thread's roof allows.
	if (point.fraction_of_roof > 1 && point.threads > threads + notable_thread_share)
		place_under(&point, threads + 1, incomplete, roofs);
	return point;
}

#include "report/advice.h"

#include <math.h>

#include "report/figure.h"
#include "report/rows.h"

// From this fraction on, a point is at its roof for practical purposes.
static const double at_the_roof = 0.7;
// Smaller gains are within the noise of the roofs.
static const double least_gain = 1.4;
static const double notable_share = 0.15;
// About what the kernel takes to serve a page fault.
static const double seconds_per_page_fault = 0.5e-6;
// About what a load from DRAM takes when nothing overlaps it.
static const double seconds_per_miss = 100e-9, line_bytes = 64;
// Starting a process takes a fair part of a shorter run.
static const double least_telling_seconds = 0.01;

static void advise_on_kernel_time(char **advice, const struct result *result)
{
	if (result->page_faults * seconds_per_page_fault > 0.1 * result->system_seconds)
		append(advice,
		       "It took %.0f page faults. Reuse memory instead of allocating it anew, use huge "
		       "pages, or "
		       "run long enough for the first touch not to matter.",
		       result->page_faults);
	else
		append(advice, "Make fewer and larger system calls; 'strace -c' counts them.");
}

static void advise_on_memory(char **advice, const struct point *point, double fraction)
{
	if (fraction < at_the_roof)
		append(advice,
		       "The same bytes could move %sx as fast. Look for scattered or dependent loads, and "
		       "for "
		       "phases that do other work.",
		       figure(1 / fraction).text);
	else if (point->limiter == RESOURCE_L1)
		append(advice,
		       "Load and store less: keep values in registers by unrolling and fusing loops.");
	else if (point->limiter == RESOURCE_DRAM)
		append(advice,
		       "Move fewer bytes: fuse loops, work on blocks that fit in cache, or use smaller "
		       "types. Faster arithmetic will not help.");
	else
		append(advice,
		       "Work on blocks that fit in the %s cache, or fuse loops so that each load is used "
		       "more than once.",
		       point->limiter == RESOURCE_L2 ? "L1" : "L2");
}

static void advise_on_arithmetic(char **advice, const struct point *point, double fraction)
{
	double to_peak = point->peak_gflops / point->resources[RESOURCE_FP].roof;
	if (fraction < at_the_roof)
		append(advice,
		       "The same instructions could run %sx as fast. Look for chains of dependent "
		       "operations, "
		       "such as a sum into one variable, and for other work between them.",
		       figure(1 / fraction).text);
	else
		append(advice, "These instructions are near their limit: do fewer flops, or cheaper ones.");

	if (to_peak >= least_gain && point_main_width(&point->counts) == WIDTH_SCALAR)
		append(advice,
		       " The code is scalar, and the vector peak is %sx higher: try -O3 -march=native.",
		       figure(to_peak).text);
	else if (to_peak >= least_gain)
		append(advice, " The peak, with the widest vectors and fused multiply-adds, is %sx higher.",
		       figure(to_peak).text);
}

static void advise_on_threads(char **advice, const struct result *result)
{
	const struct point *point = &result->total;
	const struct roofs *roofs = &result->machine;
	int used = point->roof_threads, most = roofs_most_threads(roofs);
	if (used < 1 || used >= most)
		return;
	enum level level = (enum level)point->limiter;
	double gain = point->limiter == RESOURCE_FP ? roofs_peak_gflops(roofs, most, PRECISION_FP64) /
							      roofs_peak_gflops(roofs, used, PRECISION_FP64)
						    : roofs_peak_gb_per_s(roofs, most, level) /
							      roofs_peak_gb_per_s(roofs, used, level);
	if (gain >= least_gain)
		append(advice, " With %d busy threads this roof is %sx higher.", most, figure(gain).text);
}

static void advise_on_latency(char **advice, const struct point *point)
{
	const struct counts *counts = &point->counts;
	double misses = counts->traffic[LEVEL_DRAM].read / line_bytes;
	if (misses * seconds_per_miss > notable_share * counts->working_seconds)
		append(advice,
		       "The likely limit is DRAM latency: a line arrives every %s ns. Put data that is used "
		       "together side by side, or let several loads run at once.",
		       figure(1e9 * counts->working_seconds / misses).text);
	else
		append(advice, "The time goes to integer work, branches, calls or loads that wait for each "
			       "other, which a roofline does not show. If the code is compiled, check that "
			       "it was optimised (-O2).");
}

static void advise_without_roof(char **advice, const struct result *result)
{
	double idle = result_idle_share(result), system = result_system_share(result);
	if (result->total.counts.seconds.value < least_telling_seconds)
		append(advice,
		       "The run is too short to show more than start-up. Give the program more work.");
	else if (idle > system && idle + system > 0.5)
		append(advice,
		       "Find what it waits for: input, the disk, the network, a sleep or a free CPU.");
	else if (system + fmax(idle, 0) > 0.5)
		advise_on_kernel_time(advice, result);
	else if (result->total.bound == BOUND_NEITHER)
		advise_on_latency(advice, &result->total);
}

char *advice_for(const struct result *result)
{
	const struct point *point = &result->total;
	char *advice = NULL;
	advise_without_roof(&advice, result);
	if (advice || point->bound == BOUND_UNKNOWN)
		return advice;

	double outside = fmax(result_idle_share(result), 0) + fmax(result_system_share(result), 0);
	double fraction = point->fraction_of_roof / (1 - outside);
	if (outside >= notable_share && point->fraction_of_roof < at_the_roof)
		append(&advice, "The kernel and waiting take %s of the time; the rest is at %s of the roof. ",
		       figure_percent(outside).text, figure_percent(fraction).text);
	if (point->limiter == RESOURCE_FP)
		advise_on_arithmetic(&advice, point, fraction);
	else
		advise_on_memory(&advice, point, fraction);
	if (result->rank < 0)
		advise_on_threads(&advice, result);
	return advice;
}

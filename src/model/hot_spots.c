#include "model/hot_spots.h"

#include <math.h>
#include <stdlib.h>

#include "util/util.h"

static const double least_share = 0.05;
// The share of the time from which a bound is worth naming. It is higher for `neither`, since most programs
// spend some time in the kernel while they start.
static const double fair_shares[BOUND_COUNT] = {
	[BOUND_MEMORY] = 0.15, [BOUND_COMPUTE] = 0.15, [BOUND_NEITHER] = 0.3};
// A shorter run has too few samples to divide its time.
static const double least_seconds = 0.05;

static int longest_first(const void *left, const void *right)
{
	const struct hot_spot *a = left, *b = right;
	if (a->seconds != b->seconds)
		return a->seconds < b->seconds ? 1 : -1;
	return (a->function > b->function) - (a->function < b->function);
}

static bool is_long(const struct part *part, double seconds)
{
	return part->point.counts.seconds.value >= least_share * seconds;
}

bool loop_stands_apart(const struct part *function, const struct part *loop, double seconds)
{
	if (!is_long(loop, seconds))
		return false;
	if (loop->file)
		return true;
	// A loop without a source line is hard for the user to find, so it stays in its function unless
	// another long loop there has a different bound.
	const struct part *loops = function->loops.items;
	for (size_t i = 0; i < function->loops.count; i++)
		if (is_long(&loops[i], seconds) && loops[i].point.bound != loop->point.bound)
			return true;
	return false;
}

struct hot_spot *hot_spots_of(const struct part *const functions[], double seconds)
{
	size_t room = 1, count = 0;
	for (size_t i = 0; functions[i]; i++)
		room += 1 + functions[i]->loops.count;
	struct hot_spot *spots = xcalloc(room, sizeof(*spots));
	for (size_t i = 0; functions[i]; i++) {
		const struct part *function = functions[i];
		double rest = function->point.counts.seconds.value;
		for (size_t j = 0; j < function->loops.count; j++) {
			const struct part *loop = &function->loops.items[j];
			double own = loop->point.counts.seconds.value;
			if (!loop_stands_apart(function, loop, seconds))
				continue;
			spots[count++] = (struct hot_spot){function, loop, &loop->point, own};
			rest -= own;
		}
		if (rest > 0)
			spots[count++] = (struct hot_spot){function, NULL, &function->point, rest};
	}
	qsort(spots, count, sizeof(*spots), longest_first);
	return spots;
}

struct hot_spot find_main_spot(const struct result *result, bool (*test)(const struct point *))
{
	double seconds = result->total.counts.seconds.value;
	if (test(&result->total))
		return (struct hot_spot){.point = &result->total, .seconds = seconds};
	struct hot_spot found = {0};
	if (result->headline_function || result->headline_region)
		return found;

	const struct part **functions = parts_list(&result->functions);
	struct hot_spot *spots = hot_spots_of(functions, seconds);
	for (const struct hot_spot *spot = spots; spot->function && !found.point; spot++)
		if (spot->seconds >= least_share * seconds && test(spot->point))
			found = *spot;
	free(spots);
	free(functions);

	for (size_t i = 0; i < result->regions.count && !found.point; i++) {
		const struct part *region = &result->regions.items[i];
		if (is_long(region, seconds) && test(&region->point))
			found = (struct hot_spot){region, NULL, &region->point,
						  region->point.counts.seconds.value};
	}
	return found;
}

struct time_by_bound time_by_bound_of(const struct result *result)
{
	struct time_by_bound by_bound = {0};
	double seconds = result->total.counts.seconds.value, sum = 0;
	const struct part **functions = parts_list(&result->functions);
	struct hot_spot *spots = hot_spots_of(functions, seconds);
	for (const struct hot_spot *spot = spots; spot->function; spot++)
		sum += spot->seconds;
	for (const struct hot_spot *spot = spots; spot->function; spot++)
		if (spot->point->bound != BOUND_UNKNOWN)
			by_bound.share[spot->point->bound] += spot->seconds / fmax(seconds, sum);
	free(spots);
	free(functions);

	int count = 0;
	for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
		count += by_bound.share[bound] >= fair_shares[bound];
	by_bound.differ = count > 1 && !result->incomplete && seconds >= least_seconds;
	return by_bound;
}

#include "model/phases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// A shorter phase, as a share of the run, joins a neighbour.
static const double least_share = 0.05;
// Two phases differ if the bound or function that is typical of each takes less than this share of the other.
// Kernels that alternate quickly lead steps at random, so they stay in one phase.
static const double stray_share = 0.25;
// A step is idle if threads worked for less than this share of it.
static const double least_working_share = 0.05;

// Steps from `first` up to `end`.
struct step_range {
	const struct part *first, *end;
};

static double seconds_of(const struct part *step)
{
	return fmax(step->point.counts.seconds.value, 0);
}

// This uses the low end of the step's time, which leaves out waiting for a CPU. Such waiting is not the
// program's doing.
static bool is_idle(const struct part *step)
{
	return step->point.counts.working_seconds < step->point.counts.seconds.low * least_working_share;
}

typedef bool likeness(const struct part *a, const struct part *b);

static bool has_same_bound(const struct part *a, const struct part *b)
{
	return is_idle(a) == is_idle(b) && (is_idle(a) || a->point.bound == b->point.bound);
}

static bool has_same_function(const struct part *a, const struct part *b)
{
	return is_idle(a) == is_idle(b) && (is_idle(a) || strcmp(a->name ?: "", b->name ?: "") == 0);
}

static double length_of(struct step_range range)
{
	double seconds = 0;
	for (const struct part *step = range.first; step < range.end; step++)
		seconds += seconds_of(step);
	return seconds;
}

static double share_like(struct step_range range, const struct part *example, likeness *is_like)
{
	double seconds = 0;
	for (const struct part *step = range.first; step < range.end; step++)
		seconds += is_like(step, example) ? seconds_of(step) : 0;
	return seconds > 0 ? seconds / length_of(range) : 0;
}

static const struct part *typical_step(struct step_range range, likeness *is_like)
{
	const struct part *best = range.first;
	double best_share = 0;
	for (const struct part *step = range.first; step < range.end && best_share <= 0.5; step++) {
		double share = share_like(range, step, is_like);
		best = share > best_share ? step : best;
		best_share = fmax(share, best_share);
	}
	return best;
}

// How alike two ranges of steps are: 0 if neither contains the other's typical step, and up to 1.
static double overlap(struct step_range a, struct step_range b, likeness *is_like)
{
	const struct part *of_a = typical_step(a, is_like), *of_b = typical_step(b, is_like);
	// Two ranges that are both mixed count as alike.
	if (fmax(share_like(a, of_a, is_like), share_like(b, of_b, is_like)) < 1 - stray_share)
		return 1;
	return fmax(share_like(b, of_a, is_like), share_like(a, of_b, is_like));
}

static double similarity(struct step_range a, struct step_range b)
{
	return overlap(a, b, has_same_bound) + overlap(a, b, has_same_function);
}

static bool differ(struct step_range a, struct step_range b)
{
	return fmin(overlap(a, b, has_same_bound), overlap(a, b, has_same_function)) < stray_share;
}

// The index of the range that is to be joined to the one after it, or `count` if all are final.
static size_t next_to_join(const struct step_range *ranges, size_t count, double least_seconds)
{
	size_t shortest = 0;
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && !differ(ranges[i], ranges[i + 1]))
			return i;
		shortest = length_of(ranges[i]) < length_of(ranges[shortest]) ? i : shortest;
	}
	if (count == 1 || (count <= MOST_PHASES && length_of(ranges[shortest]) >= least_seconds))
		return count;
	if (shortest == 0 || shortest == count - 1)
		return shortest == 0 ? 0 : shortest - 1;
	double before = similarity(ranges[shortest - 1], ranges[shortest]),
	       after = similarity(ranges[shortest], ranges[shortest + 1]);
	// In a tie the shorter neighbour is chosen, so that a series of mixed steps gathers into one range.
	if (before == after)
		return length_of(ranges[shortest - 1]) <= length_of(ranges[shortest + 1]) ? shortest - 1
											  : shortest;
	return before > after ? shortest - 1 : shortest;
}

static struct phase describe(struct step_range range, double from)
{
	const struct part *by_bound = typical_step(range, has_same_bound),
			  *by_function = typical_step(range, has_same_function);
	struct phase phase = {from, from + length_of(range), by_bound->point.bound, is_idle(by_bound), NULL};
	if (!phase.is_idle && share_like(range, by_function, has_same_function) > 0.5)
		phase.function = by_function->name;
	return phase;
}

struct phases phases_of(const struct parts *timeline)
{
	// Only a file that rlprof did not write has more steps, and the search is too slow for thousands.
	enum { MOST_SEARCHED = 256 };
	struct phases phases = {0};
	size_t count = timeline->count;
	if (count == 0 || count > MOST_SEARCHED)
		return phases;
	struct step_range *ranges = xcalloc(count, sizeof(*ranges));
	for (size_t i = 0; i < count; i++)
		ranges[i] = (struct step_range){&timeline->items[i], &timeline->items[i + 1]};
	double least_seconds =
		least_share * length_of((struct step_range){ranges[0].first, ranges[count - 1].end});
	for (size_t joined; (joined = next_to_join(ranges, count, least_seconds)) < count; count--) {
		ranges[joined].end = ranges[joined + 1].end;
		memmove(&ranges[joined + 1], &ranges[joined + 2], (count - joined - 2) * sizeof(*ranges));
	}
	for (double from = 0; phases.count < count; from = phases.items[phases.count++].to)
		phases.items[phases.count] = describe(ranges[phases.count], from);
	free(ranges);
	return phases;
}

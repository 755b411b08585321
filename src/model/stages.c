#include "model/stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// A shorter stage, as a share of the run, joins a neighbour.
static const double least_share = 0.05;
// Two stages differ if what is typical of each takes less than this share of the other. Kernels that take
// turns lead steps at random, and so make no stages.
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

// Time spent waiting for a CPU is outside the range's low end, and is no stage of the program's.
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

static double length_of(struct step_range run)
{
	double seconds = 0;
	for (const struct part *step = run.first; step < run.end; step++)
		seconds += seconds_of(step);
	return seconds;
}

static double share_like(struct step_range run, const struct part *example, likeness *is_like)
{
	double seconds = 0;
	for (const struct part *step = run.first; step < run.end; step++)
		seconds += is_like(step, example) ? seconds_of(step) : 0;
	return seconds > 0 ? seconds / length_of(run) : 0;
}

static const struct part *typical_step(struct step_range run, likeness *is_like)
{
	const struct part *best = run.first;
	double best_share = 0;
	for (const struct part *step = run.first; step < run.end && best_share <= 0.5; step++) {
		double share = share_like(run, step, is_like);
		best = share > best_share ? step : best;
		best_share = fmax(share, best_share);
	}
	return best;
}

// From 0, where neither has anything of what is typical of the other, to 1.
static double overlap(struct step_range a, struct step_range b, likeness *is_like)
{
	const struct part *of_a = typical_step(a, is_like), *of_b = typical_step(b, is_like);
	// Where nothing is typical of either, they are alike in that.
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

// The run that is to be joined to the one after it, or `count` for none.
static size_t next_to_join(const struct step_range *runs, size_t count, double least_seconds)
{
	size_t shortest = 0;
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && !differ(runs[i], runs[i + 1]))
			return i;
		shortest = length_of(runs[i]) < length_of(runs[shortest]) ? i : shortest;
	}
	if (count == 1 || (count <= MOST_STAGES && length_of(runs[shortest]) >= least_seconds))
		return count;
	if (shortest == 0 || shortest == count - 1)
		return shortest == 0 ? 0 : shortest - 1;
	double before = similarity(runs[shortest - 1], runs[shortest]),
	       after = similarity(runs[shortest], runs[shortest + 1]);
	// Between equals it takes the shorter, so that a stretch of mixed steps gathers into one.
	if (before == after)
		return length_of(runs[shortest - 1]) <= length_of(runs[shortest + 1]) ? shortest - 1
										      : shortest;
	return before > after ? shortest - 1 : shortest;
}

static struct stage describe(struct step_range run, double from)
{
	const struct part *by_bound = typical_step(run, has_same_bound),
			  *by_function = typical_step(run, has_same_function);
	struct stage stage = {from, from + length_of(run), by_bound->point.bound, is_idle(by_bound), NULL};
	if (!stage.is_idle && share_like(run, by_function, has_same_function) > 0.5)
		stage.function = by_function->name;
	return stage;
}

struct stages stages_of(const struct parts *timeline)
{
	// Only a file that rlprof did not write has more steps, and the search is too slow for thousands.
	enum { MOST_SEARCHED = 256 };
	struct stages stages = {0};
	size_t count = timeline->count;
	if (count == 0 || count > MOST_SEARCHED)
		return stages;
	struct step_range *runs = xcalloc(count, sizeof(*runs));
	for (size_t i = 0; i < count; i++)
		runs[i] = (struct step_range){&timeline->items[i], &timeline->items[i + 1]};
	double least_seconds =
		least_share * length_of((struct step_range){runs[0].first, runs[count - 1].end});
	for (size_t joined; (joined = next_to_join(runs, count, least_seconds)) < count; count--) {
		runs[joined].end = runs[joined + 1].end;
		memmove(&runs[joined + 1], &runs[joined + 2], (count - joined - 2) * sizeof(*runs));
	}
	for (double from = 0; stages.count < count; from = stages.items[stages.count++].to)
		stages.items[stages.count] = describe(runs[stages.count], from);
	free(runs);
	return stages;
}

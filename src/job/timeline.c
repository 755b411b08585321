#include "job/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/sums.h"
#include "model/timeline.h"
#include "util/util.h"

enum { MOST_JOB_STEPS = 64 };
static const double first_step_seconds = 0.05;

// Chooses each step's main function by a Boyer-Moore majority vote, which keeps only one candidate. A step's
// `calls`, which it has no other use for, holds its lead.
static void vote_for_function(struct part *step, const struct time_span *span)
{
	double weight = span->function_share * fmax(span->counts.working_seconds, 0);
	if (!span->function)
		return;
	bool agrees = step->name && strcmp(step->name, span->function) == 0;
	step->calls = fmax(step->calls, 0) + (agrees ? weight : -weight);
	if (step->calls >= 0 && step->name)
		return;
	free(step->name);
	step->name = xstrdup(span->function);
	step->calls = -step->calls;
}

void timeline_sum_add(struct timeline_sum *sum, const struct result *rank)
{
	double seconds = parts_sum(&rank->timeline).seconds.value;
	sum->has_gap |= rank->timeline.count == 0 || !isfinite(seconds);
	if (sum->has_gap)
		return;
	for (; seconds > ldexp(first_step_seconds * MOST_JOB_STEPS, sum->doublings); sum->doublings++)
		timeline_pair(&sum->steps);
	double length = ldexp(first_step_seconds, sum->doublings);
	for (size_t i = 0; i == 0 || (double)i * length < seconds; i++) {
		struct time_span span =
			timeline_span(&rank->timeline, (double)i * length, (double)(i + 1) * length);
		// The first rank on a node has counted its bytes.
		if (notes_find(&rank->notes, NOTE_DRAM_IN_OTHER_RANK)) {
			span.counts.dram_bytes = exactly(0);
			span.counts.traffic[LEVEL_DRAM] = (struct traffic){0};
		}
		if (i == sum->steps.count)
			counts_zero(&parts_add(&sum->steps, NULL)->point.counts);
		counts_add_beside(&sum->steps.items[i].point.counts, &span.counts);
		vote_for_function(&sum->steps.items[i], &span);
	}
}

struct parts timeline_sum_finish(struct timeline_sum *sum, const struct counts *total)
{
	struct parts steps = sum->steps;
	sum->steps = (struct parts){0};
	if (sum->has_gap)
		parts_release(&steps);
	timeline_fit(&steps, total);
	return steps;
}

#include "report/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/position.h"
#include "model/stages.h"
#include "words/append.h"
#include "words/figure.h"
#include "words/part_names.h"
#include "words/units.h"

// Fewer steps cannot tell a phase from noise.
enum { LEAST_STEPS = 8, NAME_COLUMNS = 24 };

const char *stage_verdict(const struct stage *stage)
{
	static const char *const words[BOUND_COUNT] = {"memory-bound", "compute-bound",
						       "in the kernel or waiting"};
	return stage->is_idle ? "idle" : stage->bound == BOUND_UNKNOWN ? "working" : words[stage->bound];
}

static bool has_code_of_bound(const struct part *function, enum bound bound)
{
	for (size_t i = 0; i < function->loops.count; i++)
		if (function->loops.items[i].point.bound == bound)
			return true;
	return function->point.bound == bound || function->point.bound == BOUND_UNKNOWN;
}

// Where kernels take turns, the longest may be compute-bound while the rest make the phase memory-bound.
struct stages stages_to_show(const struct result *result)
{
	struct stages stages = stages_of(&result->timeline);
	for (struct stage *stage = stages.items; stage < stages.items + stages.count; stage++) {
		if (stage->bound != BOUND_MEMORY && stage->bound != BOUND_COMPUTE)
			continue;
		for (size_t i = 0; stage->function && i < result->functions.count; i++)
			if (strcmp(result->functions.items[i].name, stage->function) == 0 &&
			    !has_code_of_bound(&result->functions.items[i], stage->bound))
				stage->function = NULL;
	}
	return stages;
}

// `before` is NULL for the first stage.
static void describe_stage(char **text, const struct stage *stage, const struct stage *before)
{
	bool keeps_verdict = before && strcmp(stage_verdict(before), stage_verdict(stage)) == 0;
	if (keeps_verdict)
		append(text, " and");
	else
		append(text, "%s%s", before ? ", then " : "", stage_verdict(stage));
	if (stage->function) {
		char *name = short_function_name(stage->function, NAME_COLUMNS);
		append(text, " in %s", name);
		free(name);
	} else if (keeps_verdict) {
		append(text, " in other code");
	}
	append(text, " until %s", figure_seconds(stage->to).text);
}

static double rate_between(const struct result *result, double from, double to)
{
	double seconds = result->total.counts.seconds.value;
	struct counts counts = timeline_span(&result->timeline, from * seconds, to * seconds).counts;
	struct point point = point_place(&counts, result->incomplete, &result->machine);
	return position_on(&point, arithmetic_of(&result->total.counts)).rate;
}

// The first tenth is left out, since it holds the set-up.
static void describe_drift(char **text, const struct result *result)
{
	static const double notable_ratio = 1.3, least_seconds = 2;
	if (!(result->total.counts.seconds.value >= least_seconds))
		return;
	double early = rate_between(result, 0.1, 0.4), middle = rate_between(result, 0.4, 0.7),
	       late = rate_between(result, 0.7, 1);
	bool is_steady_change = (early < middle) == (middle < late);
	if (is_steady_change && fmin(early, late) > 0 &&
	    fmax(early, late) > notable_ratio * fmin(early, late))
		append(text, "one, whose speed %s from %s to %s %s", late < early ? "falls" : "rises",
		       figure(early).text, figure(late).text, units_of_point(&result->total).rate);
}

void describe_phases(char **text, const struct result *result)
{
	if (result->timeline.count < LEAST_STEPS || result->headline_function || result->headline_region)
		return;
	struct stages stages = stages_to_show(result);
	for (size_t i = 0; stages.count > 1 && i < stages.count; i++)
		describe_stage(text, &stages.items[i], i > 0 ? &stages.items[i - 1] : NULL);
	if (stages.count == 1)
		describe_drift(text, result);
}

#include "report/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/phases.h"
#include "model/position.h"
#include "words/append.h"
#include "words/figure.h"
#include "words/part_names.h"
#include "words/units.h"

// Fewer steps cannot tell a phase from noise.
enum { LEAST_STEPS = 8, NAME_COLUMNS = 24 };

const char *phase_verdict(const struct phase *phase)
{
	static const char *const words[BOUND_COUNT] = {"memory-bound", "compute-bound",
						       "in the kernel or waiting"};
	return phase->is_idle ? "idle" : phase->bound == BOUND_UNKNOWN ? "working" : words[phase->bound];
}

static bool has_code_of_bound(const struct part *function, enum bound bound)
{
	for (size_t i = 0; i < function->loops.count; i++)
		if (function->loops.items[i].point.bound == bound)
			return true;
	return function->point.bound == bound || function->point.bound == BOUND_UNKNOWN;
}

// Where kernels take turns, the longest may be compute-bound while the rest make the phase memory-bound.
struct phases phases_to_show(const struct result *result)
{
	struct phases phases = phases_of(&result->timeline);
	for (struct phase *phase = phases.items; phase < phases.items + phases.count; phase++) {
		if (phase->bound != BOUND_MEMORY && phase->bound != BOUND_COMPUTE)
			continue;
		for (size_t i = 0; phase->function && i < result->functions.count; i++)
			if (strcmp(result->functions.items[i].name, phase->function) == 0 &&
			    !has_code_of_bound(&result->functions.items[i], phase->bound))
				phase->function = NULL;
	}
	return phases;
}

// `before` is NULL for the first phase.
static void describe_phase(char **text, const struct phase *phase, const struct phase *before)
{
	bool keeps_verdict = before && strcmp(phase_verdict(before), phase_verdict(phase)) == 0;
	if (keeps_verdict)
		append(text, " and");
	else
		append(text, "%s%s", before ? ", then " : "", phase_verdict(phase));
	if (phase->function) {
		char *name = short_function_name(phase->function, NAME_COLUMNS);
		append(text, " in %s", name);
		free(name);
	} else if (keeps_verdict) {
		append(text, " in other code");
	}
	append(text, " until %s", figure_seconds(phase->to).text);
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
	struct phases phases = phases_to_show(result);
	for (size_t i = 0; phases.count > 1 && i < phases.count; i++)
		describe_phase(text, &phases.items[i], i > 0 ? &phases.items[i - 1] : NULL);
	if (phases.count == 1)
		describe_drift(text, result);
}

#include "report/advice.h"

#include <math.h>

#include "model/bottlenecks.h"
#include "model/hot_spots.h"
#include "report/tips.h"
#include "words/cause_text.h"
#include "words/figure.h"

enum { MOST_TIPS = 3 };

// Starting a process takes a fair part of a shorter run.
static const double least_telling_seconds = 0.01;

static void add_best(struct summary *summary, struct tips *tips)
{
	for (size_t i = 0; i < tips->count && i < MOST_TIPS; i++) {
		summary_add(summary, "Try next", "%s", tips->items[i].text);
		struct summary_item *item = &summary->items[summary->count - 1];
		item->seconds = tips->items[i].seconds;
		item->bottleneck = tips->items[i].bottleneck;
		item->title = tips->items[i].title;
	}
	tips_release(tips);
}

static void say_that_limits_are_tied(struct summary *summary, const struct point *point)
{
	const struct causes *causes = &point->counts.causes;
	bool is_of_core = point->bound == BOUND_COMPUTE;
	double share = (is_of_core ? causes->perfect_core : causes->perfect_memory) *
		       (1 - causes->saved[CAUSE_WAITING]);
	summary_add(summary, "Try next",
		    "Several limits of %s bind at once, so lifting one saves little, and it takes %s "
		    "to gain much. %s would save %s (%s).",
		    is_of_core ? "the core" : "memory",
		    is_of_core ? "fewer instructions of every kind" : "fewer accesses",
		    is_of_core ? "A perfect core" : "Perfect memory",
		    figure_seconds(share * point->counts.seconds.value).text, figure_percent(share).text);
}

static void say_why_there_is_no_tip(struct summary *summary, const struct result *result)
{
	const struct causes *causes = &result->total.counts.causes;
	if (point_is_well_above_roof(&result->total))
		return;
	if (find_main_spot(result, model_overshoots).point)
		summary_add(summary, "Try next",
			    "No cause is known, since the model gives this code far more time than it took.");
	else if (point_is_judged_by_model(&result->total))
		summary_add(summary, "Try next",
			    "No one cause would save much alone, since another limit is close behind "
			    "each. Perfect memory would save %s, and a perfect core %s.",
			    figure_percent(causes->perfect_memory).text,
			    figure_percent(causes->perfect_core).text);
	else if (result->flop_source == FLOPS_FROM_PMU)
		summary_add(summary, "Try next",
			    "Hardware counters do not say why it takes this time. --backend instrument "
			    "does, on x86-64.");
	else if (!core_is_known(&result->machine.core))
		summary_add(summary, "Try next",
			    "No cause is known, since these roofs have no figures for the core. Run it "
			    "with those that 'rlprof machine' measures.");
	else if (!isnan(causes_modelled_seconds(&result->total.counts)))
		summary_add(summary, "Try next",
			    "No cause is known, since the model does not explain this code's time.");
	else
		summary_add(summary, "Try next",
			    "No cause is known, since the model saw too little of this code's time.");
}

void add_advice(struct summary *summary, const struct result *result)
{
	double seconds = result->total.counts.seconds.value;
	if (seconds < least_telling_seconds)
		summary_add(summary, "Try next", "%s. Give the program more work.",
			    result->headline_function || result->headline_region
				    ? "This part is too short to judge"
				    : "The run is too short to show more than start-up");
	if (!(seconds >= least_telling_seconds))
		return;
	struct tips tips = {0};
	add_cause_tips(&tips, result);
	bool code_has_tips = tips.count > 0;
	add_run_tips(&tips, result);
	bool is_explained = code_has_tips || (tips.count > 0 && tips.items[0].seconds > seconds / 3);
	bool are_tied = has_tied_limits(&result->total) && !point_is_well_above_roof(&result->total) &&
			!find_main_spot(result, model_overshoots).point;
	// A tip for the code has a place and a remedy, so it comes before this remark.
	if (are_tied && !is_explained)
		say_that_limits_are_tied(summary, &result->total);
	add_best(summary, &tips);
	if (are_tied && is_explained)
		say_that_limits_are_tied(summary, &result->total);
	if (!are_tied && !is_explained)
		say_why_there_is_no_tip(summary, result);
	// More cores would only repeat what is wrong with the code.
	add_parallelism_tips(&tips, result);
	add_best(summary, &tips);
}

#include "gate/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gate/cost.h"
#include "gate/likeness.h"
#include "gate/slowdowns.h"
#include "model/function_pattern.h"
#include "util/util.h"
#include "words/append.h"

// Two runs that were made alike err alike, so a range is no cause for doubt where the baseline's reaches as
// far. That holds up to this share of the limit.
static const double most_shared_error = 0.1;

// A baseline that is this much worse than the program would let a slowdown through.
static const double notable_gain = 0.1;

static struct estimate negated(struct estimate estimate)
{
	return (struct estimate){-estimate.value, -estimate.high, -estimate.low};
}

static bool is_under(double value, double limit, bool or_equal)
{
	return value < limit || (or_equal && value == limit);
}

static enum outcome judge_ceiling(struct estimate value, struct estimate limit, bool or_equal)
{
	if (!is_under(value.low, limit.value, or_equal) && !is_under(value.value, limit.high, or_equal))
		return OUTCOME_FAIL;
	double reach = fmin(limit.high, limit.value + most_shared_error * fabs(limit.value));
	if (is_under(value.value, limit.value, or_equal) && is_under(value.high, reach, or_equal))
		return OUTCOME_PASS;
	return OUTCOME_UNCLEAR;
}

static enum outcome judge_equality(struct estimate value, struct estimate limit)
{
	enum outcome at_most = judge_ceiling(value, limit, true);
	enum outcome at_least = judge_ceiling(negated(value), negated(limit), true);
	return at_most > at_least ? at_most : at_least;
}

static enum outcome opposite(enum outcome outcome)
{
	return outcome == OUTCOME_PASS ? OUTCOME_FAIL : outcome == OUTCOME_FAIL ? OUTCOME_PASS : outcome;
}

enum outcome judge_number(struct estimate value, unsigned relation, struct estimate limit)
{
	if (relation == PASS_EQUAL)
		return judge_equality(value, limit);
	if (relation == (PASS_BELOW | PASS_ABOVE))
		return opposite(judge_equality(value, limit));
	if (relation & PASS_ABOVE)
		return judge_ceiling(negated(value), negated(limit), relation & PASS_EQUAL);
	return judge_ceiling(value, limit, relation & PASS_EQUAL);
}

// `possible` has a bit for each verdict that may be the true one.
static enum outcome judge_verdict(unsigned possible, unsigned relation, int wanted)
{
	unsigned bit = 1u << wanted;
	enum outcome outcome = possible == bit  ? OUTCOME_PASS
			       : possible & bit ? OUTCOME_UNCLEAR
						: OUTCOME_FAIL;
	return relation == PASS_EQUAL ? outcome : opposite(outcome);
}

static struct estimate limit_of(const struct gate *gate, struct estimate baseline, double value)
{
	struct estimate limit = exactly(gate->offset);
	if (gate->uses_baseline) {
		limit.value += gate->factor * baseline.value;
		limit.low += gate->factor * baseline.low;
		limit.high += gate->factor * baseline.high;
	}
	if (metric_values_agree(gate->metric, value, limit.value)) {
		bool is_exact = limit.low == limit.high;
		limit = is_exact ? exactly(value) : (struct estimate){value, limit.low, limit.high};
	}
	return limit;
}

static char *describe_number(const struct verdict *verdict)
{
	const struct metric *metric = verdict->gate->metric;
	struct estimate value = verdict->value;
	struct figure shown = metric_figure(metric, value.value),
		      limit = metric_figure(metric, verdict->limit);
	if (verdict->outcome == OUTCOME_FAIL && strcmp(shown.text, limit.text) == 0) {
		snprintf(shown.text, sizeof(shown.text), "%.15g", value.value);
		snprintf(limit.text, sizeof(limit.text), "%.15g", verdict->limit);
	}
	char *text = xstrdup(shown.text);
	if (value.low != value.high)
		append(&text, " (%s to %s)", metric_figure(metric, value.low).text,
		       metric_figure(metric, value.high).text);
	if (verdict->gate->uses_baseline)
		append(&text, ", was %s: %s", metric_figure(metric, verdict->baseline).text,
		       metric_change(metric, verdict->baseline, value.value).text);
	if (verdict->outcome != OUTCOME_PASS)
		append(&text, "; the limit is %s", limit.text);
	return text;
}

static char *describe_verdict(const struct verdict *verdict, unsigned possible)
{
	const struct metric *metric = verdict->gate->metric;
	char *text = xstrdup(metric_figure(metric, verdict->value.value).text);
	for (int other = 0; other < metric->verdict_count; other++)
		if (other != verdict->value.value && (possible & 1u << other))
			append(&text, ", or perhaps %s", metric->verdicts[other]);
	if (verdict->gate->uses_baseline)
		append(&text, "; was %s", metric_figure(metric, verdict->baseline).text);
	return text;
}

static char *remedy_for_doubt(const struct gate *gate, const struct result *result, bool baseline_is_sampled)
{
	if (gate->metric->basis & ON_COST)
		return xstrdup("give the program more work to narrow the range, or loosen the limit");
	bool instrumented = result->flop_source == FLOPS_FROM_INSTRUMENT;
	const char *otherwise = gate->metric->unit == UNIT_VERDICT ? "gate on intensity" : "loosen the limit";
	if (instrumented && (!result->exact || baseline_is_sampled))
		return xasprintf("%s with --exact to narrow the range, or %s",
				 baseline_is_sampled ? "record the baseline and run" : "run", otherwise);
	if (!instrumented || (gate->metric->basis & ON_MACHINE))
		return xasprintf("run with a larger --repeat or on a quieter machine, or %s", otherwise);
	return xstrdup(otherwise);
}

static const char *remedy_for_unlike_runs(const struct gate *gate, const struct result *old,
					  const struct result *new)
{
	if (runs_are_job_and_rank(old, new))
		return "save each rank with --json 'out.%r.json', and give all of the files to 'rlprof "
		       "check'";
	if (gate->metric->basis & ON_MACHINE)
		return "gate on flops, dram_bytes or intensity, or record the baseline in the same way on "
		       "this machine";
	char *other_difference = runs_unlike(old, new, gate->metric->basis & ~ON_COST);
	bool is_only_cost = !other_difference;
	free(other_difference);
	if (is_only_cost && (cost_includes_polling(new) || new->flop_source == FLOPS_FROM_PMU))
		return "gate on flops and dram_bytes";
	if (is_only_cost)
		return cost_absence(old) ? "record the baseline from a run with --update-baseline"
					 : "run the program with this --baseline";
	return "make both runs with the same --backend, --cache and --isa, such as --isa x86-64-v3";
}

char *gate_refusal(const struct gate *gate, const struct result *old, const struct result *new)
{
	char *difference = gate->uses_baseline ? runs_unlike(old, new, gate->metric->basis) : NULL;
	if (difference)
		append(&difference, "; %s", remedy_for_unlike_runs(gate, old, new));
	return difference;
}

// How far a range reaches in the directions in which the gate fails.
static double reach_towards_failure(struct estimate value, unsigned relation)
{
	return fmax(relation & PASS_ABOVE ? 0 : value.high - value.value,
		    relation & PASS_BELOW ? 0 : value.value - value.low);
}

char *gate_looseness(const struct gate *gate, const struct result *result)
{
	const struct metric *metric = gate->metric;
	struct scope scope = scope_find(result, gate->part, NULL);
	if (!gate->uses_baseline || scope.matches == 0)
		return NULL;
	if (metric->unit == UNIT_VERDICT) {
		unsigned possible = metric_possible_verdicts(metric, &scope.point, &result->machine);
		return __builtin_popcount(possible) > 1
			       ? xasprintf("the run's %s is too close to call", metric->name)
			       : NULL;
	}
	struct estimate value = metric_read(metric, &scope.point);
	double margin = fabs(limit_of(gate, value, value.value).value - value.value);
	if (!(margin < least_margin(reach_towards_failure(value, gate->relation))))
		return NULL;
	return xasprintf("the range of %s, %s to %s, is too wide for a margin of %s", metric->name,
			 metric_figure(metric, value.low).text, metric_figure(metric, value.high).text,
			 metric_figure(metric, margin).text);
}

char *gates_looseness(const struct gates *gates, const struct result *result)
{
	for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++) {
		char *looseness = gate_looseness(gate, result);
		if (!looseness)
			continue;
		char *remedy = remedy_for_doubt(gate, result, false);
		char *text = xasprintf("gate '%s' could stop an unchanged program: %s; %s", gate->text,
				       looseness, remedy);
		free(remedy);
		free(looseness);
		return text;
	}
	return NULL;
}

// Takes over `finding`. Returns false, for the caller to pass on.
static bool give_up(struct verdict *verdict, char *finding, const char *remedy)
{
	verdict->outcome = OUTCOME_ERROR;
	verdict->finding = finding;
	verdict->remedy = xstrdup(remedy);
	return false;
}

static bool read_value(struct verdict *verdict, const struct result *result, const struct scope *scope)
{
	const struct metric *metric = verdict->gate->metric;
	if (run_flaw(result))
		return give_up(verdict, xstrdup(run_flaw(result)), "see the report, and measure again");
	if (scope->matches == 0)
		return give_up(
			verdict, xasprintf("the result has no function or region '%s'", scope->name),
			result->flop_source == FLOPS_FROM_PMU
				? "samples can miss a function; use --backend instrument, or mark it as a "
				  "region"
				: "if it was renamed or inlined, change the gate or mark it as a region; "
				  "a saved result may have it in " OTHER_FUNCTIONS
				  " as too small to list, but a run with the gate keeps it");
	if ((metric->basis & ON_COST) && cost_absence(result))
		return give_up(
			verdict, xasprintf("the run has no cost, since %s", cost_absence(result)),
			"a cost needs one instrumented run with this gate, and roofs from 'rlprof machine'");
	verdict->value = metric_read(metric, &scope->point);
	if (isnan(verdict->value.value))
		return give_up(verdict, xasprintf("%s is unknown in this run", metric->name),
			       result->flop_source == FLOPS_FROM_PMU
				       ? "use --backend instrument, or gate on another metric"
				       : "gate on another metric, or on a part that runs for longer");
	return true;
}

static bool read_baseline(struct verdict *verdict, const struct result *result, const struct scope *scope,
			  const struct baseline *baseline, struct estimate *old)
{
	const struct gate *gate = verdict->gate;
	if (!baseline)
		return false;
	char *difference = runs_unlike(&baseline->result, result, gate->metric->basis);
	if (difference)
		return give_up(verdict, difference, remedy_for_unlike_runs(gate, &baseline->result, result));
	struct point point;
	if (baseline_find(baseline, scope, &point)) {
		cost_make_comparable(&point, &baseline->result, result);
		*old = metric_read(gate->metric, &point);
	}
	verdict->baseline = old->value;
	if (!isnan(old->value))
		return true;
	char *label = scope_label(scope);
	give_up(verdict, xasprintf("the baseline has no %s of the %s", gate->metric->name, label),
		"record it with this gate and --update-baseline");
	free(label);
	return false;
}

// Times are left out, since they move by as much with the runner.
static bool has_improved(const struct gate *gate, struct estimate value, struct estimate old)
{
	if ((gate->metric->basis & ON_MACHINE) ||
	    !(gate->relation & PASS_BELOW) == !(gate->relation & PASS_ABOVE))
		return false;
	if (gate->relation & PASS_ABOVE) {
		value = negated(value);
		old = negated(old);
	}
	double gain = old.value - value.value;
	return value.high < old.low && gain >= notable_gain * fabs(old.value) && gain > fabs(gate->offset);
}

static char *find_culprit(const struct result *old, const struct result *new)
{
	struct slowdowns slowdowns = slowdowns_find(old, new);
	char *culprit = slowdowns.count > 0
				? xasprintf("%s: %s", slowdowns.items[0].place, slowdowns.items[0].finding)
				: NULL;
	slowdowns_release(&slowdowns);
	return culprit;
}

static void compare_with_baseline(struct verdict *verdict, const struct result *result,
				  const struct result *baseline, struct estimate old)
{
	const struct gate *gate = verdict->gate;
	if (verdict->outcome == OUTCOME_PASS && has_improved(gate, verdict->value, old))
		verdict->remedy =
			xstrdup("to keep this gain, record the baseline again with --update-baseline");
	if (!(gate->metric->basis & ON_COST))
		return;
	if (costs_leave_out_faults(baseline, result))
		append(&verdict->finding, "; without page faults, since the setting for huge pages differs");
	if (verdict->outcome != OUTCOME_PASS && !gate->part)
		verdict->culprit = find_culprit(baseline, result);
}

static struct verdict reach(const struct gate *gate, const struct result *result,
			    const struct baseline *baseline)
{
	struct verdict verdict = {.gate = gate, .value = exactly(NAN), .baseline = NAN, .limit = NAN};
	struct scope scope =
		scope_find(result, gate->part, gate->uses_baseline && baseline ? &baseline->result : NULL);
	if (gate->uses_baseline && baseline)
		cost_make_comparable(&scope.point, &baseline->result, result);
	struct estimate old = exactly(NAN);
	if (!read_value(&verdict, result, &scope) ||
	    (gate->uses_baseline && !read_baseline(&verdict, result, &scope, baseline, &old)))
		return verdict;

	struct estimate limit = limit_of(gate, old, verdict.value.value);
	verdict.limit = limit.value;
	if (gate->metric->unit == UNIT_VERDICT) {
		unsigned possible = metric_possible_verdicts(gate->metric, &scope.point, &result->machine);
		verdict.outcome = judge_verdict(possible, gate->relation, (int)limit.value);
		verdict.finding = describe_verdict(&verdict, possible);
	} else {
		verdict.outcome = judge_number(verdict.value, gate->relation, limit);
		verdict.finding = describe_number(&verdict);
	}
	if (scope.matches > 1)
		append(&verdict.finding, "; the sum of %zu %s", scope.matches,
		       scope.is_region ? "regions" : "functions");
	if (gate->part && !scope.is_region && !scope.has_callees &&
	    function_pattern_has_callees(result, gate->part))
		append(&verdict.finding, "; without its callees, as in the baseline");
	if (result->rank >= 0 && result->job.size > 1)
		append(&verdict.finding, "; on rank %d alone, of %d", result->rank, result->job.size);
	if (verdict.outcome == OUTCOME_UNCLEAR)
		verdict.remedy =
			remedy_for_doubt(gate, result, gate->uses_baseline && !baseline->result.exact);
	if (gate->uses_baseline)
		compare_with_baseline(&verdict, result, &baseline->result, old);
	return verdict;
}

struct verdicts verdicts_reach(const struct gates *gates, const struct result *result,
			       const struct baseline *baseline)
{
	struct verdicts verdicts = {.items = xcalloc(gates->count, sizeof(struct verdict))};
	for (size_t i = 0; i < gates->count; i++) {
		struct verdict verdict = reach(&gates->items[i], result, baseline);
		if (!verdict.finding)
			continue;
		verdicts.items[verdicts.count++] = verdict;
		verdicts.count_of[verdict.outcome]++;
		if (verdict.outcome > verdicts.worst)
			verdicts.worst = verdict.outcome;
	}
	return verdicts;
}

void verdicts_release(struct verdicts *verdicts)
{
	for (size_t i = 0; i < verdicts->count; i++) {
		free(verdicts->items[i].finding);
		free(verdicts->items[i].remedy);
		free(verdicts->items[i].culprit);
	}
	free(verdicts->items);
	*verdicts = (struct verdicts){0};
}

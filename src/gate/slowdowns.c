#include "gate/slowdowns.h"

#include <math.h>
#include <stdlib.h>

#include "gate/growth.h"
#include "gate/likeness.h"
#include "gate/metric.h"
#include "util/util.h"
#include "words/append.h"
#include "words/cause_text.h"
#include "words/part_names.h"
#include "words/units.h"

enum { NAME_COLUMNS = 40 };

// Start-up varies by this much.
static const double least_seconds = 0.002;
// A place is named if it has this share of the total's growth, and a cause if it has this share of the
// place's.
static const double notable_share = 0.1, explaining_share = 0.2;
// A count is quoted if it grew by more than its sampling explains.
static const double notable_ratio = 1.08;

static bool surely_grew(const struct growth *growth)
{
	return growth->new.seconds.low > growth->old.seconds.high &&growth_seconds(growth) > least_seconds;
}

static double saving_growth(const struct growth *growth, enum cause cause)
{
	return growth->new.saved[cause] - growth->old.saved[cause];
}

// Misses that a stride causes are better explained by the stride, if that accounts for most of them.
static bool stride_explains_misses(const struct growth *growth)
{
	static const double covering_share = 0.75;
	const struct evidence *evidence = growth->part->point.counts.causes.evidence[CAUSE_PARTIAL_LINES];
	return evidence && evidence->facts[FACT_STRIDE] > 0 &&
	       saving_growth(growth, CAUSE_PARTIAL_LINES) >=
		       covering_share * saving_growth(growth, CAUSE_LATENCY);
}

// Of the causes that the new code has, the one whose saving grew most; or -1.
static int find_cause(const struct growth *growth)
{
	struct cause_list listed = causes_listed(&growth->part->point.counts);
	int found = -1;
	double most = explaining_share * growth_seconds(growth);
	for (int i = 0; i < listed.count; i++)
		if (saving_growth(growth, listed.items[i]) > most) {
			found = (int)listed.items[i];
			most = saving_growth(growth, listed.items[i]);
		}
	return found == CAUSE_LATENCY && stride_explains_misses(growth) ? CAUSE_PARTIAL_LINES : found;
}

// "+12%", "2.6x".
static struct figure ratio_text(double ratio)
{
	struct figure text;
	if (ratio < 1.5)
		snprintf(text.text, sizeof(text.text), "%+.0f%%", 100 * (ratio - 1));
	else
		snprintf(text.text, sizeof(text.text), "%.20sx", figure_roughly(ratio).text);
	return text;
}

static void append_size(char **text, const struct growth *growth, const char *measure)
{
	double ratio = growth->new.seconds.value / growth->old.seconds.value;
	struct figure added = figure_seconds(growth_seconds(growth));
	if (!isfinite(ratio))
		append(text, "%s of new %s", added.text, measure);
	else if (ratio < 1.5)
		append(text, "%.0f%% more %s (+%s)", 100 * (ratio - 1), measure, added.text);
	else
		append(text, "%s the %s (+%s)", ratio_text(ratio).text, measure, added.text);
}

static bool append_count(char **text, const char *name, const char *suffix, double old, double new)
{
	bool is_notable = old > 0 && new >= notable_ratio *old;
	if (is_notable)
		append(text, "; %s%s %s", name, suffix, ratio_text(new / old).text);
	return is_notable;
}

// The traffic of the level that the evidence names, or else of the nearest one whose traffic grew.
static bool append_traffic(char **text, const struct growth *growth, int level)
{
	const double *old = growth->old.bytes, *new = growth->new.bytes;
	if (level > LEVEL_L1 && append_count(text, level_titles[level], " traffic", old[level], new[level]))
		return true;
	for (level = LEVEL_L2; level < LEVEL_COUNT; level++)
		if (append_count(text, level_titles[level], " traffic", old[level], new[level]))
			return true;
	return false;
}

static void append_counts(char **text, const struct growth *growth, int cause,
			  const struct evidence *evidence)
{
	bool is_of_memory = cause >= 0 && cause < FIRST_CORE_CAUSE;
	if (is_of_memory && append_traffic(text, growth, evidence ? evidence->level : -1))
		return;
	append_count(text, "instructions", "", growth->old.instructions, growth->new.instructions);
	if (cause == CAUSE_ARITHMETIC)
		append_count(text, "flops", "", growth->old.flops, growth->new.flops);
	if (cause < 0)
		append_traffic(text, growth, -1);
}

static void append_extent(char **text, const struct growth *growth, enum part_kind kind)
{
	if (growth->others > 0)
		append(text, ", with %zu other %s%s", growth->others, kind == PART_LINE ? "line" : "function",
		       growth->others == 1 ? "" : "s");
	if (growth->part->kernel) {
		char *name = short_function_name(growth->part->kernel, NAME_COLUMNS);
		append(text, "; its busiest callee is %s", name);
		free(name);
	}
}

static struct slowdown describe(const struct growth *growth, enum part_kind kind, bool by_cost)
{
	const struct part *part = growth->part;
	struct slowdown slowdown = {.place = kind == PART_LINE ? short_place(part) : NULL,
				    .cause = find_cause(growth),
				    .seconds = growth_seconds(growth)};
	if (!slowdown.place)
		slowdown.place = short_function_name(part->name, NAME_COLUMNS);
	const struct evidence *evidence =
		slowdown.cause < 0 ? NULL : part->point.counts.causes.evidence[slowdown.cause];
	append_size(&slowdown.finding, growth, by_cost ? "cost" : "modelled time");
	append_extent(&slowdown.finding, growth, kind);
	append_counts(&slowdown.finding, growth, slowdown.cause, evidence);
	if (slowdown.cause >= 0) {
		append(&slowdown.finding, "; it ");
		cause_describe(&slowdown.finding, slowdown.cause, evidence);
	}
	return slowdown;
}

static struct slowdowns find_among(const struct compared_runs *runs, enum part_kind kind, double total_growth)
{
	struct slowdowns slowdowns = {0};
	struct growths growths = growths_find(runs, kind);
	for (size_t i = 0; i < growths.count && slowdowns.count < MOST_SLOWDOWNS; i++)
		if (surely_grew(&growths.items[i]) &&
		    growth_seconds(&growths.items[i]) >= notable_share * total_growth)
			slowdowns.items[slowdowns.count++] = describe(&growths.items[i], kind, runs->by_cost);
	free(growths.items);
	return slowdowns;
}

static double sum_of_seconds(const struct slowdowns *slowdowns)
{
	double seconds = 0;
	for (size_t i = 0; i < slowdowns->count; i++)
		seconds += slowdowns->items[i].seconds;
	return seconds;
}

static bool are_alike(const struct result *old, const struct result *new, unsigned basis)
{
	char *difference = runs_unlike(old, new, basis);
	bool alike = !difference;
	free(difference);
	return alike;
}

static bool is_modelled(const struct result *result)
{
	return !isnan(causes_modelled_seconds(&result->total.counts));
}

struct slowdowns slowdowns_find(const struct result *old, const struct result *new)
{
	struct compared_runs runs = {old, new, .by_cost = are_alike(old, new, ON_CACHES | ON_COST)};
	if (!runs.by_cost &&
	    !(is_modelled(old) && is_modelled(new) && are_alike(old, new, ON_CACHES | ON_MACHINE)))
		return (struct slowdowns){0};
	struct growth total = {.old = load_of(&runs, &old->total), .new = load_of(&runs, &new->total)};
	double seconds = growth_seconds(&total);
	if (!(total.new.seconds.value > total.old.seconds.high &&total.new.seconds.low >
	      total.old.seconds.value))
		return (struct slowdowns){0};

	// Code without debug information has no lines, and nor have the threads that a library starts.
	struct slowdowns of_lines = {0};
	if (old->lines.count > 0)
		of_lines = find_among(&runs, PART_LINE, seconds);
	if (sum_of_seconds(&of_lines) >= seconds / 3 || old->functions.count == 0)
		return of_lines;
	slowdowns_release(&of_lines);
	return find_among(&runs, PART_FUNCTION, seconds);
}

void slowdowns_release(struct slowdowns *slowdowns)
{
	for (size_t i = 0; i < slowdowns->count; i++) {
		free(slowdowns->items[i].place);
		free(slowdowns->items[i].finding);
	}
	*slowdowns = (struct slowdowns){0};
}

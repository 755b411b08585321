#include "model/bottlenecks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/function_pattern.h"
#include "model/vector_gain.h"
#include "util/util.h"

// Code that takes less than this share of the whole time gets no advice, however many such places there are.
static const double least_code_share = 0.002;

struct bottleneck_search {
	const struct result *result;
	const struct part **lines; // of the user's, in a list that ends with NULL
	struct bottlenecks bottlenecks;
};

static bool has_line_above(const struct bottleneck_search *search, const struct part *function)
{
	for (const struct part **line = search->lines; *line && function->module; line++)
		if ((*line)->kernel_module && strcmp((*line)->kernel_module, function->module) == 0)
			return true;
	return false;
}

static void add(struct bottleneck_search *search, struct bottleneck bottleneck)
{
	struct bottlenecks *bottlenecks = &search->bottlenecks;
	if (!(bottleneck.seconds_saved > 0) || bottleneck.cause == CAUSE_WAITING)
		return;
	if (bottleneck.function) {
		bottleneck.authorship =
			authorship_in_function(search->result, bottleneck.function,
					       bottleneck.evidence ? bottleneck.evidence->file : NULL);
		if (bottleneck.authorship == CODE_OF_LIBRARY && has_line_above(search, bottleneck.function))
			return;
	}
	bottlenecks->items = xgrow(bottlenecks->items, bottlenecks->count, sizeof(*bottlenecks->items));
	bottlenecks->items[bottlenecks->count++] = bottleneck;
}

// The share of the DRAM bytes that were fetched only to be overwritten. These are the reads beyond what loads
// asked for, up to the bytes that ordinary stores wrote back.
static double store_fill_share(const struct counts *counts)
{
	struct traffic dram = counts->traffic[LEVEL_DRAM], core = counts->traffic[LEVEL_L1];
	double cached_stores = fmin(dram.written, core.written) - counts->nontemporal_bytes;
	double unasked = dram.read - core.read;
	return cached_stores > 0 && unasked > 0 ? fmin(unasked, cached_stores) / counts->dram_bytes.value : 0;
}

// The share of the time that lifting the limiter would save. At 90% of the DRAM roof and 30% of the next
// roof, it is 60%.
static double share_of_limiter_alone(const struct point *point)
{
	double next = 0;
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
		if (resource != point->limiter)
			next = fmax(next, point->resources[resource].fraction);
	return fmin(point->fraction_of_roof, 1) - next;
}

static void add_from_roofs(struct bottleneck_search *search, struct bottleneck place)
{
	const struct point *point = place.point;
	int width = vector_main_width(point);
	bool by_arithmetic =
		point->bound == BOUND_COMPUTE && resource_is_arithmetic(point->limiter) && width >= 0;
	if (!by_arithmetic && !(point->bound == BOUND_MEMORY && point->limiter == RESOURCE_DRAM))
		return;
	struct evidence *evidence = evidence_new();
	if (by_arithmetic) {
		evidence->facts[FACT_WIDTH_BITS] = width == WIDTH_SCALAR ? 0 : roof_width_bits[width];
	} else {
		evidence->level = LEVEL_DRAM;
		evidence->facts[FACT_STORE_FILL_SHARE] = store_fill_share(&point->counts);
	}
	place.cause = by_arithmetic ? CAUSE_ARITHMETIC : CAUSE_BANDWIDTH;
	place.evidence = evidence;
	place.seconds_saved = place.code_seconds * share_of_limiter_alone(point);
	place.is_from_roofs = true;
	add(search, place);
}

static bool is_long_enough(const struct bottleneck_search *search, double seconds)
{
	return seconds >= least_code_share * search->result->total.counts.seconds.value;
}

// A function's savings include those of its loops. The loops are listed separately, so this subtracts them.
static void take_out_loops(struct bottleneck *bottleneck)
{
	const struct parts *loops = &bottleneck->function->loops;
	for (size_t i = 0; i < loops->count; i++) {
		const struct counts *loop = &loops->items[i].point.counts;
		bottleneck->seconds_saved -= fmax(causes_seconds_saved(loop, bottleneck->cause), 0);
		if (evidence_is_of_same_place(bottleneck->evidence, loop->causes.evidence[bottleneck->cause]))
			bottleneck->evidence = NULL;
	}
	bottleneck->seconds_saved = fmin(bottleneck->seconds_saved, bottleneck->code_seconds);
}

// A dependency chain that only feeds a mispredicted branch is not a problem of its own. The sign is that the
// two savings overlap: together they exceed what a perfect core would save.
static bool follows_from_branches(const struct causes *causes, enum cause cause)
{
	return cause == CAUSE_DEPENDENCY && causes->saved[CAUSE_BRANCHES] > causes->saved[CAUSE_DEPENDENCY] &&
	       causes->saved[CAUSE_BRANCHES] + causes->saved[CAUSE_DEPENDENCY] > causes->perfect_core;
}

bool model_overshoots(const struct point *point)
{
	const struct counts *counts = &point->counts;
	return causes_modelled_seconds(counts) > counts->seconds.value && !causes_explain_time(counts);
}

static void add_place(struct bottleneck_search *search, struct bottleneck place)
{
	const struct counts *counts = &place.point->counts;
	// If a point is well above its roof or the model overshoots, one of the numbers is wrong, and advice
	// would be a guess.
	if (!is_long_enough(search, place.code_seconds) || point_is_well_above_roof(place.point) ||
	    model_overshoots(place.point))
		return;
	struct cause_list causes = causes_listed(counts);
	for (int i = 0; i < causes.count; i++) {
		if (follows_from_branches(&counts->causes, causes.items[i]))
			continue;
		struct bottleneck bottleneck = place;
		bottleneck.cause = causes.items[i];
		bottleneck.evidence = counts->causes.evidence[bottleneck.cause];
		bottleneck.seconds_saved = causes_seconds_saved(counts, bottleneck.cause);
		if (place.function && !place.loop)
			take_out_loops(&bottleneck);
		add(search, bottleneck);
	}
	if (!(counts->causes.perfect_memory + counts->causes.perfect_core > 0))
		add_from_roofs(search, place);
}

static void add_function(struct bottleneck_search *search, const struct part *function)
{
	double rest = function->point.counts.seconds.value;
	for (size_t i = 0; i < function->loops.count; i++) {
		const struct part *loop = &function->loops.items[i];
		double seconds = fmax(loop->point.counts.seconds.value, 0);
		add_place(search, (struct bottleneck){function, loop, .point = &loop->point,
						      .code_seconds = seconds});
		rest -= seconds;
	}
	add_place(search, (struct bottleneck){function, .point = &function->point, .code_seconds = rest});
}

static void add_line(struct bottleneck_search *search, const struct part *line)
{
	const struct counts *counts = &line->point.counts;
	struct bottleneck place = {.line = line,
				   .point = &line->point,
				   .code_seconds = counts->seconds.value,
				   .authorship = authorship_beneath(line)};
	if (place.authorship == CODE_OF_INTERPRETER) {
		// Whatever holds the interpreter up, the remedy is to do without it.
		place.cause = CAUSE_INSTRUCTIONS;
		place.seconds_saved = place.code_seconds * (1 - causes_share_saved(counts, CAUSE_WAITING) -
							    causes_share_saved(counts, CAUSE_SYSTEM_CALLS));
		add(search, place);
	} else if (place.authorship != CODE_OF_USER) {
		add_place(search, place);
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct bottleneck *a = left, *b = right;
	if (a->seconds_saved != b->seconds_saved)
		return a->seconds_saved < b->seconds_saved ? 1 : -1;
	if (a->point != b->point)
		return a->point < b->point ? -1 : 1;
	return (int)a->cause - (int)b->cause;
}

// Whether the headline function spends most of its time in kernels that others call too. It is then best
// judged as a whole.
static bool shares_its_callees(const struct result *result)
{
	if (!result->headline_function)
		return false;
	const struct part **functions = headline_parts(result, &result->functions);
	double seconds = 0;
	for (size_t i = 0; functions[i]; i++)
		seconds += functions[i]->point.counts.seconds.value;
	free(functions);
	return seconds < result->total.counts.seconds.value / 2;
}

struct bottlenecks bottlenecks_of(const struct result *result)
{
	struct bottleneck_search search = {result, .lines = headline_parts(result, &result->lines)};
	bool knows_only_whole = result->headline_region || result->functions.count == 0;
	for (size_t i = 0; search.lines[i] && !knows_only_whole; i++)
		add_line(&search, search.lines[i]);
	if (knows_only_whole || (search.bottlenecks.count == 0 && shares_its_callees(result))) {
		add_place(&search, (struct bottleneck){.point = &result->total,
						       .code_seconds = result->total.counts.seconds.value});
	} else {
		const struct part **functions = headline_parts(result, &result->functions);
		for (size_t i = 0; functions[i]; i++)
			if (strcmp(functions[i]->name, OTHER_FUNCTIONS) != 0)
				add_function(&search, functions[i]);
		free(functions);
	}
	free(search.lines);
	if (search.bottlenecks.count > 1)
		qsort(search.bottlenecks.items, search.bottlenecks.count, sizeof(struct bottleneck),
		      largest_first);
	return search.bottlenecks;
}

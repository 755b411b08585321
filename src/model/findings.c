#include "model/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/function_pattern.h"
#include "model/vector_gain.h"
#include "util/util.h"

// Code that takes less than this share of the whole time gets no advice, however many such places there are.
static const double least_code_share = 0.002;

struct finding_search {
	const struct result *result;
	const struct part **lines; // of the user's, in a list that ends with NULL
	struct findings findings;
};

static bool has_line_above(const struct finding_search *search, const struct part *function)
{
	for (const struct part **line = search->lines; *line && function->module; line++)
		if ((*line)->kernel_module && strcmp((*line)->kernel_module, function->module) == 0)
			return true;
	return false;
}

static void add(struct finding_search *search, struct finding finding)
{
	struct findings *findings = &search->findings;
	if (!(finding.seconds_saved > 0) || finding.cause == CAUSE_WAITING)
		return;
	if (finding.function) {
		finding.authorship = authorship_in_function(search->result, finding.function,
							    finding.evidence ? finding.evidence->file : NULL);
		if (finding.authorship == CODE_OF_LIBRARY && has_line_above(search, finding.function))
			return;
	}
	findings->items = xgrow(findings->items, findings->count, sizeof(*findings->items));
	findings->items[findings->count++] = finding;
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

static void add_from_roofs(struct finding_search *search, struct finding place)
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

static bool is_long_enough(const struct finding_search *search, double seconds)
{
	return seconds >= least_code_share * search->result->total.counts.seconds.value;
}

// A function's savings include those of its loops. The loops are listed separately, so this subtracts them.
static void take_out_loops(struct finding *finding)
{
	const struct parts *loops = &finding->function->loops;
	for (size_t i = 0; i < loops->count; i++) {
		const struct counts *loop = &loops->items[i].point.counts;
		finding->seconds_saved -= fmax(causes_seconds_saved(loop, finding->cause), 0);
		if (evidence_is_of_same_place(finding->evidence, loop->causes.evidence[finding->cause]))
			finding->evidence = NULL;
	}
	finding->seconds_saved = fmin(finding->seconds_saved, finding->code_seconds);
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

static void add_place(struct finding_search *search, struct finding place)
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
		struct finding finding = place;
		finding.cause = causes.items[i];
		finding.evidence = counts->causes.evidence[finding.cause];
		finding.seconds_saved = causes_seconds_saved(counts, finding.cause);
		if (place.function && !place.loop)
			take_out_loops(&finding);
		add(search, finding);
	}
	if (!(counts->causes.perfect_memory + counts->causes.perfect_core > 0))
		add_from_roofs(search, place);
}

static void add_function(struct finding_search *search, const struct part *function)
{
	double rest = function->point.counts.seconds.value;
	for (size_t i = 0; i < function->loops.count; i++) {
		const struct part *loop = &function->loops.items[i];
		double seconds = fmax(loop->point.counts.seconds.value, 0);
		add_place(search,
			  (struct finding){function, loop, .point = &loop->point, .code_seconds = seconds});
		rest -= seconds;
	}
	add_place(search, (struct finding){function, .point = &function->point, .code_seconds = rest});
}

static void add_line(struct finding_search *search, const struct part *line)
{
	const struct counts *counts = &line->point.counts;
	struct finding place = {.line = line,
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
	const struct finding *a = left, *b = right;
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

struct findings findings_of(const struct result *result)
{
	struct finding_search search = {result, .lines = headline_parts(result, &result->lines)};
	bool knows_only_whole = result->headline_region || result->functions.count == 0;
	for (size_t i = 0; search.lines[i] && !knows_only_whole; i++)
		add_line(&search, search.lines[i]);
	if (knows_only_whole || (search.findings.count == 0 && shares_its_callees(result))) {
		add_place(&search, (struct finding){.point = &result->total,
						    .code_seconds = result->total.counts.seconds.value});
	} else {
		const struct part **functions = headline_parts(result, &result->functions);
		for (size_t i = 0; functions[i]; i++)
			if (strcmp(functions[i]->name, OTHER_FUNCTIONS) != 0)
				add_function(&search, functions[i]);
		free(functions);
	}
	free(search.lines);
	if (search.findings.count > 1)
		qsort(search.findings.items, search.findings.count, sizeof(struct finding), largest_first);
	return search.findings;
}

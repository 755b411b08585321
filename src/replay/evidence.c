#include "replay/evidence.h"

#include <math.h>
#include <stdlib.h>

#include "model/point.h"
#include "replay/levels.h"
#include "replay/pages.h"

static const double least_saved_share = 0.005;
// An instruction is in a recurrence if this share of its runs feed a later one on the critical path.
static const double least_critical_share = 0.4;

struct inquiry {
	const struct replayed_loop *loop;
	const struct roofs *roofs;
	const struct site *site; // that is most to blame, or NULL
	double iterations;       // NAN outside loops
	struct evidence *evidence;
};

static bool divides(const struct op *op)
{
	return op->kind == WORK_INTEGER_DIVIDE || op->kind == WORK_FP_DIVIDE || op->kind == WORK_FP_ROOT;
}

static double blame_of(const struct site *site, enum cause cause)
{
	switch (cause) {
	case CAUSE_ARITHMETIC:
		return site->op->flops ? site->timed_runs : 0;
	case CAUSE_DEPENDENCY:
		return site->critical_cycles - site->critical_miss_cycles;
	case CAUSE_DIVIDER:
		return divides(site->op) ? site->timed_runs : 0;
	case CAUSE_BRANCHES:
		return site->mispredictions;
	case CAUSE_DENORMALS:
		return site->subnormals;
	default:
		return site->blame[cause];
	}
}

static const struct site *most_to_blame(const struct replayed_loop *loop, enum cause cause)
{
	const struct site *worst = NULL;
	for (size_t i = 0; i < loop->site_count; i++)
		if (blame_of(loop->sites[i], cause) > (worst ? blame_of(worst, cause) : 0))
			worst = loop->sites[i];
	bool is_entered_badly =
		cause == CAUSE_BRANCHES && loop->mispredicted_entries > (worst ? worst->mispredictions : 0);
	return is_entered_badly ? loop->entering_branch : worst;
}

static enum level dearest_level(const struct site *site, const double cycles[LEVEL_COUNT])
{
	enum level dearest = LEVEL_L2;
	for (enum level level = LEVEL_L3; level < LEVEL_COUNT; level++)
		if (site_share_served(site, level) * cycles[level] >
		    site_share_served(site, dearest) * cycles[dearest])
			dearest = level;
	return dearest;
}

static void show_bandwidth(const struct inquiry *inquiry)
{
	const struct replayed_loop *loop = inquiry->loop;
	enum level level = dearest_level(inquiry->site, loop->line_cycles);
	double only_stored = 0;
	for (size_t i = 0; i < loop->site_count; i++)
		only_stored += CACHE_LINE * loop->sites[i]->lines_only_stored / loop_share_seen(loop);
	struct traffic traffic = loop->counts.traffic[level];
	inquiry->evidence->level = level;
	inquiry->evidence->facts[FACT_GB_PER_S] = roofs_matching_gb_per_s(
		inquiry->roofs, point_roof_threads(&loop->counts), level, &loop->counts);
	inquiry->evidence->facts[FACT_STORE_FILL_SHARE] =
		fmin(only_stored, fmin(traffic.written, traffic.read)) / (traffic.read + traffic.written);
}

// Whether a site of the loop runs `offset` bytes ahead of this one, give or take an iteration.
static bool has_site_ahead(const struct site *site, int64_t offset)
{
	for (size_t i = 0; i < site->loop->site_count; i++) {
		const struct site *other = site->loop->sites[i];
		int64_t distance = (int64_t)(other->last_address - site->last_address);
		if (other->stride == site->stride && llabs(distance) <= 2 * llabs(site->stride) &&
		    (distance - offset) % site->stride == 0)
			return true;
	}
	return false;
}

static bool is_one_of_copies(const struct site *site, int copies)
{
	for (int copy = 1; copy < copies; copy++)
		if (site->stride % copies != 0 || !has_site_ahead(site, copy * (site->stride / copies)))
			return false;
	return true;
}

// A loop that is unrolled or vectorised n times has n evenly spaced copies of an access, and each moves by n
// times the stride in the source.
static double source_stride(const struct site *site)
{
	enum { MOST_COPIES = 64 };
	double stride = fabs(site_stride(site));
	int copies = stride > 0 ? MOST_COPIES : 1;
	while (!is_one_of_copies(site, copies))
		copies--;
	return stride / copies;
}

// The level that wastes the most time, which need not be the one that takes the most. A column walk may use
// all of each line from L3 in the end, but fetch it from L2 once for each element.
static void show_partial_lines(const struct inquiry *inquiry)
{
	double wasted_cycles[LEVEL_COUNT] = {0};
	for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++)
		wasted_cycles[level] =
			inquiry->loop->line_cycles[level] * (1 - site_share_used(inquiry->site, level));
	enum level level = dearest_level(inquiry->site, wasted_cycles);
	inquiry->evidence->level = level;
	inquiry->evidence->facts[FACT_USED_BYTES] = round(CACHE_LINE * site_share_used(inquiry->site, level));
	inquiry->evidence->facts[FACT_STRIDE] = source_stride(inquiry->site);
}

static bool is_on_chain(const struct site *site)
{
	return site->timed_runs > 0 && site->recurrent_runs >= least_critical_share * site->timed_runs;
}

// By Little's law, the misses in flight are their total time over the loop's.
static void show_latency(const struct inquiry *inquiry)
{
	const struct replayed_loop *loop = inquiry->loop;
	const struct site *site = inquiry->site;
	double latencies[LEVEL_COUNT] = {0}, waited = 0;
	for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++) {
		latencies[level] = fmax(inquiry->roofs->core.misses[level].latency, 0);
		for (size_t i = 0; i < loop->site_count; i++)
			waited += loop->sites[i]->served[level] * latencies[level];
	}
	enum level level = dearest_level(site, latencies);
	double cycles = loop->instructions * loop->weighted.cycles[AS_IT_IS] / loop->weighted.instructions;
	inquiry->evidence->level = level;
	inquiry->evidence->is_recurrence = is_on_chain(site);
	inquiry->evidence->facts[FACT_MISS_RATE] = site->new_lines * site->reaches[level] / site->accesses;
	inquiry->evidence->facts[FACT_MISSES_IN_FLIGHT] = waited / cycles;
}

static void show_tlb(const struct inquiry *inquiry)
{
	const struct site *site = inquiry->site;
	double page_bytes = site->huge_pages > site->new_pages / 2 ? HUGE_PAGE : SMALL_PAGE;
	inquiry->evidence->facts[FACT_PAGES] =
		round(fmin(pages_of(site), ceil((double)site->span / page_bytes)));
	inquiry->evidence->facts[FACT_PAGE_BYTES] = page_bytes;
	inquiry->evidence->facts[FACT_STRIDE] = source_stride(site);
}

static void show_conflicts(const struct inquiry *inquiry)
{
	const struct site *site = inquiry->site;
	inquiry->evidence->level =
		site->l2_conflict_cycles > site->blame[CAUSE_CONFLICTS] / 2 ? LEVEL_L2 : LEVEL_L1;
	inquiry->evidence->facts[FACT_STRIDE] = source_stride(site);
}

static void show_sharing(const struct inquiry *inquiry)
{
	inquiry->evidence->is_false_sharing = inquiry->site->falsely_contended > inquiry->site->contended / 2;
	inquiry->evidence->facts[FACT_THREADS] = fmax(round(inquiry->loop->threads), 2);
}

static void show_arithmetic(const struct inquiry *inquiry)
{
	const struct counts *counts = &inquiry->loop->counts;
	int width = point_main_width(counts);
	double fused = 0;
	for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
		for (enum width each = 0; each < WIDTH_COUNT; each++)
			fused += counts->flops_by_operation[precision][each][OPERATION_FMA];
	if (width < 0)
		return;
	inquiry->evidence->facts[FACT_WIDTH_BITS] = roof_width_bits[width];
	inquiry->evidence->facts[FACT_FMA_SHARE] = fused / counts->flops.value;
}

static enum work_kind largest_kind(const double amounts[WORK_KIND_COUNT])
{
	enum work_kind largest = WORK_UNKNOWN;
	for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++)
		if (amounts[kind] > (largest == WORK_UNKNOWN ? 0 : amounts[largest]))
			largest = kind;
	return largest;
}

static void show_instructions(const struct inquiry *inquiry)
{
	enum { MOST_PER_FLOP = 100 };
	const struct replayed_loop *loop = inquiry->loop;
	struct evidence *evidence = inquiry->evidence;
	double runs[WORK_KIND_COUNT] = {0}, all = 0;
	for (size_t i = 0; i < loop->site_count; i++) {
		runs[loop->sites[i]->op->kind] += loop->sites[i]->timed_runs;
		all += loop->sites[i]->timed_runs;
	}
	for (int rank = 0; rank < COMMONEST_KINDS && largest_kind(runs) != WORK_UNKNOWN; rank++) {
		enum work_kind kind = largest_kind(runs);
		evidence->commonest[rank].kind = kind;
		evidence->commonest[rank].share = runs[kind] / all;
		runs[kind] = 0;
	}
	evidence->facts[FACT_PER_ITERATION] = all / inquiry->iterations;
	if (loop->counts.instructions > MOST_PER_FLOP * loop->counts.flops.value)
		return;
	evidence->facts[FACT_PER_FLOP] = loop->counts.instructions / loop->counts.flops.value;
	show_arithmetic(inquiry);
	evidence->facts[FACT_FMA_SHARE] = NAN;
}

static void show_dependency(const struct inquiry *inquiry)
{
	const struct replayed_loop *loop = inquiry->loop;
	struct evidence *evidence = inquiry->evidence;
	double cycles[WORK_KIND_COUNT] = {0}, all = 0, length = 0;
	for (size_t i = 0; i < loop->site_count; i++) {
		const struct site *site = loop->sites[i];
		cycles[site->op->kind] += blame_of(site, CAUSE_DEPENDENCY);
		all += blame_of(site, CAUSE_DEPENDENCY);
		length += site->critical_runs;
	}
	show_arithmetic(inquiry);
	evidence->facts[FACT_FMA_SHARE] = NAN;
	evidence->kind = largest_kind(cycles);
	evidence->is_recurrence = is_on_chain(inquiry->site) && !isnan(inquiry->iterations);
	evidence->facts[FACT_CYCLES] = all / inquiry->iterations;
	evidence->facts[FACT_CHAIN_LENGTH] = length / inquiry->iterations;
}

static void show_divider(const struct inquiry *inquiry)
{
	double busy = 0, critical = 0;
	for (size_t i = 0; i < inquiry->loop->site_count; i++) {
		const struct site *site = inquiry->loop->sites[i];
		if (!divides(site->op))
			continue;
		busy += site->timed_runs * inquiry->roofs->core.ops[site->op->class][site->op->width].gap;
		critical += site->critical_cycles;
	}
	inquiry->evidence->facts[FACT_CYCLES] = fmax(busy, critical) / inquiry->iterations;
}

static void show_branches(const struct inquiry *inquiry)
{
	inquiry->evidence->facts[FACT_MISS_RATE] = inquiry->site->mispredictions / inquiry->site->timed_runs;
}

static void show_denormals(const struct inquiry *inquiry)
{
	inquiry->evidence->facts[FACT_SUBNORMAL_RATE] = inquiry->site->subnormals / inquiry->site->timed_runs;
}

static void (*const shows[FIRST_MEASURED_CAUSE])(const struct inquiry *) = {
	[CAUSE_BANDWIDTH] = show_bandwidth,   [CAUSE_PARTIAL_LINES] = show_partial_lines,
	[CAUSE_LATENCY] = show_latency,       [CAUSE_TLB] = show_tlb,
	[CAUSE_CONFLICTS] = show_conflicts,   [CAUSE_SHARING] = show_sharing,
	[CAUSE_ARITHMETIC] = show_arithmetic, [CAUSE_INSTRUCTIONS] = show_instructions,
	[CAUSE_DEPENDENCY] = show_dependency, [CAUSE_DIVIDER] = show_divider,
	[CAUSE_BRANCHES] = show_branches,     [CAUSE_DENORMALS] = show_denormals,
};

static const struct evidence *evidence_for(enum cause cause, const struct replayed_loop *loop,
					   const struct loop_source *source, const struct roofs *roofs)
{
	const struct site *site = most_to_blame(loop, cause);
	struct loop_source elsewhere;
	if (site && site->loop != loop) {
		elsewhere = loop_source_open(site->loop, source->code);
		source = &elsewhere;
	}
	struct evidence *evidence = evidence_new();
	struct site_place place = loop_source_place(source, site          ? site->address
							    : loop->latch ? loop->latch
									  : loop->sites[0]->address);
	evidence->function = source->function;
	evidence->producer = source->producer;
	evidence->file = place.file;
	evidence->line = place.line;
	if (site) {
		evidence->instruction = site_text(site);
		evidence->kind = site->op->kind;
		evidence->array = cause < FIRST_CORE_CAUSE ? site->array : NULL;
	}
	double iterations = loop->key.loop == OUTSIDE_LOOPS ? NAN : loop_iterations(loop);
	if (site || cause == CAUSE_INSTRUCTIONS)
		shows[cause](&(struct inquiry){loop, roofs, site, iterations, evidence});
	return evidence;
}

void evidence_gather(struct loop_cost *cost, const struct replayed_loop *loop,
		     const struct loop_source *source, const struct roofs *roofs)
{
	for (enum cause cause = 0; cause < FIRST_MEASURED_CAUSE; cause++)
		if (cost->saved[cause] > least_saved_share * cost->seconds)
			cost->evidence[cause] = evidence_for(cause, loop, source, roofs);
}

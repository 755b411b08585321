#include "replay/replay.h"

#include <math.h>
#include <stdlib.h>

#include "replay/evidence.h"
#include "replay/levels.h"
#include "replay/passes.h"
#include "replay/pricing.h"
#include "util/permanent.h"
#include "util/util.h"

// Savings are shares of the measured time while the model gives this much of it. Beyond, the rest is
// unexplained.
static const double least_explained_share = 0.7;
// A time of a few samples says little about the model's error, so both get this much more before they are
// compared.
static const double sampling_seconds = 0.01;
// Looking up source lines takes time.
static const double least_evident_share = 0.003;
// A caller's share of a loop gets a cost of its own if its traffic is this many times more or less than
// usual.
static const double unlike_traffic = 1.5;

static struct loop_cost *cost_of(const struct replayed_loop *loop, const struct group *group,
				 const struct core *core)
{
	double cycles[SCENARIO_COUNT], work = fmax(work_of(loop, group), 1), cycle_seconds = 1e-9 / core->ghz;
	price_group(cycles, loop, group, core);
	double seconds = cycles[AS_IT_IS] * cycle_seconds;
	double ratio = (group_user_seconds(group) + sampling_seconds) / (seconds + sampling_seconds);
	double saved[SCENARIO_COUNT];
	for (int scenario = 0; scenario < SCENARIO_COUNT; scenario++)
		saved[scenario] = fmax(seconds - cycles[scenario] * cycle_seconds, 0) / work *
				  fmin(ratio, 1 / least_explained_share);

	// Only the clock can tell whether threads use their lines at the very same time.
	double possible = fmax(group_user_seconds(group) - cycles[CAUSE_SHARING] * cycle_seconds, 0) / work;
	double unconfirmed = fmax(saved[CAUSE_SHARING] - possible, 0);
	saved[CAUSE_SHARING] -= unconfirmed;
	saved[CAUSE_LATENCY] = fmax(saved[CAUSE_LATENCY] - unconfirmed, 0);
	saved[PERFECT_MEMORY] = fmax(saved[PERFECT_MEMORY] - unconfirmed, 0);

	struct loop_cost *cost = permanent_calloc(1, sizeof(*cost));
	*cost = (struct loop_cost){.counts_bytes = loop_counts_bytes(loop),
				   .is_replayed = true,
				   .seconds = seconds / work,
				   .perfect_memory = saved[PERFECT_MEMORY],
				   .perfect_core = saved[PERFECT_CORE]};
	for (enum cause cause = 0; cause < FIRST_MEASURED_CAUSE; cause++)
		cost->saved[cause] = saved[cause];
	return cost;
}

static bool is_unlike(const struct replayed_loop *loop, const struct group *part, const struct group *whole)
{
	double own = traffic_cycles(loop, part) * work_of(loop, whole);
	double usual = traffic_cycles(loop, whole) * work_of(loop, part);
	return own > unlike_traffic * usual || usual > unlike_traffic * own;
}

struct priced_loop {
	const struct group *whole;
	struct loop_cost *cost;
	struct loop_source source;
};

static const struct loop_cost *cost_of_row(const struct row *row, const struct replayed_loop *loop,
					   const struct priced_loop *priced,
					   const struct recording *recording, const struct roofs *roofs)
{
	if (row->native.thread_seconds < sampling_seconds || loop->share_of_time < least_evident_share)
		return priced->cost;
	struct group own = {0};
	group_add(&own, row, &recording->facts);
	if (!is_unlike(loop, &own, priced->whole))
		return priced->cost;
	struct loop_cost *cost = cost_of(loop, &own, &roofs->core);
	evidence_gather(cost, loop, &priced->source, roofs);
	cost->disassembly = priced->cost->disassembly;
	return cost;
}

static struct priced_loop price_loop(const struct replayed_loop *loop, const struct group *whole,
				     const struct code *code, const struct roofs *roofs)
{
	static const double least_disassembled_share = 0.008;
	struct priced_loop priced = {whole, cost_of(loop, whole, &roofs->core), {0}};
	if (loop->share_of_time < least_evident_share)
		return priced;
	priced.source = loop_source_open(loop, code);
	evidence_gather(priced.cost, loop, &priced.source, roofs);
	double cycles = priced.cost->seconds * 1e9 * roofs->core.ghz * work_of(loop, whole);
	if (loop->share_of_time >= least_disassembled_share)
		priced.cost->disassembly =
			disassembly_of(loop, cycles / fmax(whole->instructions, 1), &priced.source);
	return priced;
}

void replay_for_causes(struct recording *recording, struct excerpts *excerpts, const struct code *code,
		       const struct roofs *roofs, struct cache_sizes simulated)
{
	struct group *groups = passes_run(excerpts, recording, roofs, simulated);
	struct priced_loop *priced = xcalloc(excerpts->loop_count, sizeof(*priced));
	for (size_t i = 0; i < excerpts->loop_count; i++)
		if (excerpts->loops[i]->is_seen_enough)
			priced[i] = price_loop(excerpts->loops[i], &groups[i], code, roofs);
	struct loop_cost *guess = permanent_calloc(1, sizeof(*guess));
	guess->seconds = 1e-9 / roofs->core.ghz * guessed_cycles_per_instruction(&roofs->core);
	for (size_t i = 0; i < recording->row_count; i++) {
		struct row *row = recording->rows[i];
		const struct replayed_loop *loop = passes_loop_of(excerpts, row);
		row->cost = loop ? cost_of_row(row, loop, &priced[loop->number], recording, roofs) : guess;
	}
	passes_count_polling(excerpts, recording);
	free(priced);
	free(groups);
}

#include "replay/replay.h"

#include <math.h>
#include <stdlib.h>

#include "records/estimate.h"
#include "replay/branches.h"
#include "replay/caches.h"
#include "replay/evidence.h"
#include "replay/levels.h"
#include "replay/pages.h"
#include "replay/pipeline.h"
#include "replay/sharing.h"
#include "util/lasting.h"
#include "util/util.h"

// Savings are shares of the measured time while the model gives this much of it. Beyond, the rest is
// unexplained.
static const double least_explained_share = 0.7;
// A time of a few samples says little about the model's error, so both get this much more before they are
// compared.
static const double sampling_seconds = 0.01;
// Code that no excerpt saw is guessed to use this share of the issue width.
static const double guessed_issue_share = 0.25;
// For a loop that takes all of the time; others need their share of this.
static const double least_timed_instructions = 2000;
// Looking up source lines takes time.
static const double least_evident_share = 0.003;

static struct row_key key_of_loop(const struct row *row)
{
	return (struct row_key){.function = row->key.function, .loop = row->key.loop};
}

static void count_loops(const struct excerpts *excerpts, const struct recording *recording)
{
	struct group *groups = xcalloc(excerpts->loop_count, sizeof(*groups));
	for (size_t i = 0; i < recording->row_count; i++) {
		const struct row *row = recording->rows[i];
		struct replayed_loop *loop = excerpts_find_loop(excerpts, key_of_loop(row));
		if (loop)
			group_add(&groups[loop->number], row, &recording->facts);
	}
	for (size_t i = 0; i < excerpts->loop_count; i++) {
		struct replayed_loop *loop = excerpts->loops[i];
		const struct kernel_sums *kernel = &groups[i].costs.kernel;
		loop->counts = estimate_part(&groups[i], &recording->facts);
		loop->user_seconds =
			fmax(loop->counts.working_seconds - kernel->call_seconds - kernel->fault_seconds, 0);
		loop->nontemporal_bytes = groups[i].work.nontemporal;
	}
	free(groups);
}

static int earliest_first(const void *left, const void *right)
{
	double a = (*(struct excerpt *const *)left)->started, b = (*(struct excerpt *const *)right)->started;
	return (a > b) - (a < b);
}

static void run_passes(const struct excerpts *excerpts, const struct roofs *roofs,
		       struct cache_sizes simulated)
{
	for (size_t i = 0; i < excerpts->count; i++)
		caches_follow(excerpts->items[i], &roofs->core, simulated);
	for (size_t i = 0; i < excerpts->loop_count; i++)
		levels_assign(excerpts->loops[i], roofs, simulated);
	pages_follow(excerpts, &roofs->core);
	sharing_find(excerpts);
	branches_predict(excerpts);

	struct costs *costs = costs_of(&roofs->core);
	struct pipeline *pipeline = pipeline_new(costs);
	for (size_t i = 0; i < excerpts->count; i++)
		pipeline_replay(pipeline, excerpts->items[i]);
	pipeline_free(pipeline);
	free(costs);
}

static struct loop_cost *price(const struct replayed_loop *loop, const struct core *core)
{
	const struct timed_work *timed = &loop->weighted;
	const struct counts *counts = &loop->counts;
	struct loop_cost *cost = lasting_allocate(1, sizeof(*cost));
	cost->is_replayed = true;
	cost->counts_bytes = loop_counts_bytes(loop);
	double bytes = counts->traffic[LEVEL_L1].read + counts->traffic[LEVEL_L1].written;
	double work = counts->instructions + (cost->counts_bytes ? bytes : 0);
	double per_cycle = 1e-9 / core->ghz / (timed->instructions + (cost->counts_bytes ? timed->bytes : 0));
	cost->seconds = timed->cycles[AS_IT_IS] * per_cycle;

	double ratio = (loop->user_seconds + sampling_seconds) / (work * cost->seconds + sampling_seconds);
	double saved[SCENARIO_COUNT];
	for (int scenario = 0; scenario < SCENARIO_COUNT; scenario++)
		saved[scenario] = fmax(cost->seconds - timed->cycles[scenario] * per_cycle, 0) *
				  fmin(ratio, 1 / least_explained_share);
	for (enum cause cause = 0; cause < FIRST_MEASURED_CAUSE; cause++)
		cost->saved[cause] = saved[cause];
	cost->perfect_memory = saved[PERFECT_MEMORY];
	cost->perfect_core = saved[PERFECT_CORE];
	return cost;
}

// The errors of many small loops cancel, but a glimpse of a long one must not stand for all of it.
static bool is_seen_enough(const struct replayed_loop *loop, double seconds)
{
	double timed = 0;
	for (size_t i = 0; i < loop->site_count; i++)
		timed += loop->sites[i]->timed_runs;
	return timed > 0 && timed >= least_timed_instructions * loop->user_seconds / seconds;
}

static void give_costs(struct recording *recording, const struct excerpts *excerpts, const struct code *code,
		       const struct roofs *roofs)
{
	const struct core *core = &roofs->core;
	struct loop_cost *guess = lasting_allocate(1, sizeof(*guess));
	guess->seconds = 1e-9 / (core->ghz * core->issue_width * guessed_issue_share);
	double seconds = group_of_all(recording).native.thread_seconds;
	const struct loop_cost **costs = xcalloc(excerpts->loop_count, sizeof(struct loop_cost *));
	for (size_t i = 0; i < excerpts->loop_count; i++) {
		const struct replayed_loop *loop = excerpts->loops[i];
		struct loop_cost *cost = is_seen_enough(loop, seconds) ? price(loop, core) : guess;
		if (cost != guess && loop->user_seconds >= least_evident_share * seconds)
			evidence_gather(cost, loop, loop->user_seconds / seconds, code, roofs);
		costs[i] = cost;
	}
	for (size_t i = 0; i < recording->row_count; i++) {
		const struct replayed_loop *loop =
			excerpts_find_loop(excerpts, key_of_loop(recording->rows[i]));
		recording->rows[i]->cost = loop ? costs[loop->number] : guess;
	}
	free(costs);
}

void replay(struct recording *recording, struct excerpts *excerpts, const struct code *code,
	    const struct roofs *roofs, struct cache_sizes simulated)
{
	if (excerpts->count) {
		qsort(excerpts->items, excerpts->count, sizeof(struct excerpt *), earliest_first);
		count_loops(excerpts, recording);
		run_passes(excerpts, roofs, simulated);
	}
	give_costs(recording, excerpts, code, roofs);
}

#include "replay/passes.h"

#include <math.h>
#include <stdlib.h>

#include "replay/branches.h"
#include "replay/caches.h"
#include "replay/levels.h"
#include "replay/pages.h"
#include "replay/pipeline.h"
#include "replay/sharing.h"
#include "replay/spinning.h"
#include "util/util.h"

// For a loop that takes all of the time; others need their share of this.
static const double least_timed_instructions = 2000;

static struct replayed_loop *find_loop(const struct excerpts *excerpts, const struct row *row)
{
	return excerpts_find_loop(excerpts,
				  (struct row_key){.function = row->key.function, .loop = row->key.loop});
}

struct replayed_loop *passes_loop_of(const struct excerpts *excerpts, const struct row *row)
{
	struct replayed_loop *loop = find_loop(excerpts, row);
	return loop && loop->is_seen_enough ? loop : NULL;
}

static struct group *count_loops(const struct excerpts *excerpts, const struct recording *recording)
{
	struct group *groups = xcalloc(excerpts->loop_count, sizeof(*groups));
	double seconds = 0;
	for (size_t i = 0; i < recording->row_count; i++) {
		struct row *row = recording->rows[i];
		row->polling_instructions = 0;
		struct replayed_loop *loop = find_loop(excerpts, row);
		seconds += row->native.thread_seconds;
		if (loop)
			group_add(&groups[loop->number], row, &recording->facts);
	}
	for (size_t i = 0; i < excerpts->loop_count; i++) {
		struct replayed_loop *loop = excerpts->loops[i];
		loop->counts = estimate_part(&groups[i], &recording->facts);
		loop->user_seconds = group_user_seconds(&groups[i]);
		loop->share_of_time = seconds > 0 ? loop->user_seconds / seconds : 0;
		loop->nontemporal_bytes = groups[i].work.nontemporal;
		loop->spins_for_free = excerpts->is_steady;
		loop->threads = excerpts->is_steady
					? 1
					: fmax(loop->counts.working_seconds / loop->counts.seconds.value, 1);
	}
	return groups;
}

static int earliest_first(const void *left, const void *right)
{
	double a = (*(struct excerpt *const *)left)->started, b = (*(struct excerpt *const *)right)->started;
	return (a > b) - (a < b);
}

// The errors of many small loops cancel, but a glimpse of a long one must not stand for all of it.
static bool is_seen_enough(const struct replayed_loop *loop)
{
	double timed = 0;
	for (size_t i = 0; i < loop->site_count; i++)
		timed += loop->sites[i]->timed_runs;
	return loop->weighted.instructions > 0 && timed >= least_timed_instructions * loop->share_of_time;
}

static void time_excerpts(const struct excerpts *excerpts, const struct core *core)
{
	struct costs *costs = costs_of(core);
	struct pipeline *pipeline = pipeline_new(costs);
	for (size_t i = 0; i < excerpts->count; i++)
		pipeline_replay(pipeline, excerpts->items[i]);
	pipeline_free(pipeline);
	free(costs);
	for (size_t i = 0; i < excerpts->loop_count; i++)
		excerpts->loops[i]->is_seen_enough = is_seen_enough(excerpts->loops[i]);
}

struct group *passes_run(struct excerpts *excerpts, const struct recording *recording,
			 const struct roofs *roofs, struct cache_sizes simulated)
{
	struct group *groups = count_loops(excerpts, recording);
	if (!excerpts->count)
		return groups;
	qsort(excerpts->items, excerpts->count, sizeof(struct excerpt *), earliest_first);
	for (size_t i = 0; i < excerpts->count; i++) {
		caches_follow(excerpts->items[i], &roofs->core, simulated);
		spinning_find(excerpts->items[i]);
	}
	for (size_t i = 0; i < excerpts->loop_count; i++)
		levels_assign(excerpts->loops[i], roofs, simulated);
	pages_follow(excerpts, &roofs->core);
	sharing_find(excerpts);
	branches_predict(excerpts);
	time_excerpts(excerpts, &roofs->core);
	return groups;
}

void passes_count_polling(const struct excerpts *excerpts, struct recording *recording)
{
	for (size_t i = 0; i < recording->row_count; i++) {
		struct row *row = recording->rows[i];
		const struct replayed_loop *loop = passes_loop_of(excerpts, row);
		if (!loop || !loop->weighted.spinning_instructions)
			continue;
		struct group own = {0};
		group_add(&own, row, &recording->facts);
		row->polling_instructions =
			own.instructions * loop->weighted.spinning_instructions / loop->weighted.instructions;
	}
}

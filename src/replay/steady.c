// The cost that gates compare.
#include <math.h>
#include <stdlib.h>

#include "replay/passes.h"
#include "replay/pricing.h"
#include "replay/replay.h"
#include "util/util.h"

// How work is split among call paths is only sampled, so a loop's cost is that of all its rows together. They
// share it by what each would take alone.
struct loop_total {
	double cycles, variance, of_rows;
};

static double cycles_of(const struct replayed_loop *loop, const struct group *group, const struct core *core)
{
	double cycles[SCENARIO_COUNT];
	price_group(cycles, loop, group, core);
	return cycles[AS_IT_IS];
}

// Leaves the cycles of each row alone in its cost.
static void price_rows(struct recording *recording, const struct excerpts *excerpts,
		       const struct roofs *roofs, struct loop_total totals[])
{
	for (size_t i = 0; i < recording->row_count; i++) {
		struct row *row = recording->rows[i];
		const struct replayed_loop *loop = passes_loop_of(excerpts, row);
		struct group own = {0};
		group_add(&own, row, &recording->facts);
		double cycles = loop ? cycles_of(loop, &own, &roofs->core) : guessed_cycles(&own, roofs);
		row->steady =
			(struct steady_cost){.seconds = cycles, .variance = pow(GUESS_DOUBT * cycles, 2)};
		if (loop)
			totals[loop->number].of_rows += cycles;
	}
}

static void share_total(struct steady_cost *steady, const struct loop_total *total)
{
	double share = total->of_rows > 0 ? steady->seconds / total->of_rows : 0;
	*steady = (struct steady_cost){.seconds = share * total->cycles, .variance = share * total->variance};
}

void replay_for_gates(struct recording *recording, struct excerpts *excerpts, const struct roofs *roofs,
		      struct cache_sizes simulated, double page_faults)
{
	const struct core *core = &roofs->core;
	struct group *groups = passes_run(excerpts, recording, roofs, simulated);
	struct loop_total *totals = xcalloc(excerpts->loop_count, sizeof(*totals));
	for (size_t i = 0; i < excerpts->loop_count; i++)
		if (excerpts->loops[i]->is_seen_enough)
			totals[i] =
				(struct loop_total){cycles_of(excerpts->loops[i], &groups[i], core),
						    price_variance(excerpts->loops[i], &groups[i], core), 0};
	price_rows(recording, excerpts, roofs, totals);

	// The samples still have some of the runtime's own faults.
	double sampled_faults = group_of_all(recording).costs.kernel.faults, cycle_seconds = 1e-9 / core->ghz;
	double fault_cycles = core->page_fault * fmin(page_faults / fmax(sampled_faults, 1), 1);
	for (size_t i = 0; i < recording->row_count; i++) {
		struct row *row = recording->rows[i];
		const struct replayed_loop *loop = passes_loop_of(excerpts, row);
		if (loop)
			share_total(&row->steady, &totals[loop->number]);
		double in_faults = row->kernel.faults * fault_cycles,
		       in_calls = row->kernel.calls * core->system_call;
		row->steady = (struct steady_cost){
			(row->steady.seconds + in_faults + in_calls) * cycle_seconds,
			in_faults * cycle_seconds, row->steady.variance * cycle_seconds * cycle_seconds};
	}
	passes_count_polling(excerpts, recording);
	free(totals);
	free(groups);
}

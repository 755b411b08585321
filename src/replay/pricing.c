#include "replay/pricing.h"

#include <math.h>

#include "replay/levels.h"
#include "replay/times.h"

// Code that no excerpt saw is guessed to use this share of the issue width.
static const double guessed_issue_share = 0.25;
// Transfers that take less than this share of a loop's time say little about how its stalls grow with them.
static const double least_telling_traffic = 0.02;

double work_of(const struct replayed_loop *loop, const struct group *group)
{
	double bytes = group->work.loaded + group->work.stored;
	return fmax(group->instructions + (loop_counts_bytes(loop) ? bytes : 0), 0);
}

double traffic_cycles(const struct replayed_loop *loop, const struct group *group)
{
	double cycles = group->work.nontemporal * loop->nontemporal_cycles, farther = 0;
	for (enum level level = LEVEL_DRAM; level > LEVEL_L1; level--) {
		const double *bytes = group->bytes[level];
		double written =
			bytes[DIRECTION_WRITTEN] - (level == LEVEL_DRAM ? group->work.nontemporal : 0);
		double lines = fmax(fmax(bytes[DIRECTION_READ], written) / CACHE_LINE, farther);
		cycles += (lines - farther) * loop->line_cycles[level];
		farther = lines;
	}
	return cycles;
}

static double cycles_in(struct transfer transfer, int scenario)
{
	if (NO_BANDWIDTH & SCENARIO_BIT(scenario))
		return 0;
	return scenario == CAUSE_PARTIAL_LINES ? transfer.used_cycles : transfer.cycles;
}

// While a thread waits for its turn at DRAM, its core has time to catch up.
static double joined(double pipeline, double all, double from_dram, const struct replayed_loop *loop,
		     const struct core *core)
{
	double dram_alone = from_dram * loop->dram_share_alone;
	double exposed = fmax(core->stream_exposure, 0) * fmin(pipeline, dram_alone);
	return fmax(fmax(pipeline, all - from_dram + dram_alone) + exposed, all);
}

// Of the loop's stalls on memory, those that come with its traffic.
static double share_of_stalls_from_traffic(const struct replayed_loop *loop)
{
	double from_traffic = 0, others = 0;
	for (size_t i = 0; i < loop->site_count; i++) {
		const double *blame = loop->sites[i]->blame;
		from_traffic += blame[CAUSE_LATENCY] + blame[CAUSE_TLB];
		others += blame[CAUSE_CONFLICTS] + blame[CAUSE_SHARING];
	}
	return from_traffic > 0 ? from_traffic / (from_traffic + others) : 0;
}

void price_group(double cycles[SCENARIO_COUNT], const struct replayed_loop *loop, const struct group *group,
		 const struct core *core)
{
	const struct timed_work *timed = &loop->weighted;
	const struct transfers *transfers = &timed->transfers;
	double scale = work_of(loop, group) / timed_work_of(loop, timed);
	double traffic = traffic_cycles(loop, group), replayed = scale * transfers->at_bandwidth;
	double without_misses = scale * timed->cycles[PERFECT_MEMORY];
	double slight = least_telling_traffic * scale * timed->cycles[AS_IT_IS];
	double growth = slight > 0 ? (traffic + slight) / (replayed + slight) - 1 : 0;
	double stall_factor = 1 + growth * share_of_stalls_from_traffic(loop);
	// Where the excerpts saw no traffic, it is taken for that of a plain stream.
	struct transfers plain = {.at_bandwidth = 1, .all = {1, 1}};
	if (!(transfers->at_bandwidth > 0))
		transfers = &plain;
	for (int scenario = 0; scenario < SCENARIO_COUNT; scenario++) {
		double pipeline = scale * timed->cycles[scenario],
		       stalls = fmax(pipeline - without_misses, 0);
		if (scenario == PERFECT_CORE)
			stalls = pipeline;
		cycles[scenario] =
			joined(pipeline + (stall_factor - 1) * stalls,
			       traffic * cycles_in(transfers->all, scenario) / transfers->at_bandwidth,
			       traffic * cycles_in(transfers->from_dram, scenario) / transfers->at_bandwidth,
			       loop, core);
	}
}

// Of the loop's cycles in the pipeline, as a share of them. They are a ratio of two sums over the excerpts,
// of which one alone is taken to be as doubtful as a guess.
static double pipeline_error(const struct replayed_loop *loop)
{
	const struct scatter *scatter = &loop->scatter;
	double work = timed_work_of(loop, &loop->weighted), cycles = loop->weighted.cycles[AS_IT_IS];
	double ratio = cycles / work, effective_count = work * work / scatter->work_squared;
	double squares = scatter->cycles_squared - 2 * ratio * scatter->products +
			 ratio * ratio * scatter->work_squared;
	double of_scatter = cycles > 0 ? sqrt(fmax(squares, 0)) / cycles : 0;
	return hypot(of_scatter, GUESS_DOUBT / pow(effective_count, 1.5));
}

// A loop that waits for its transfers has room for a slower pipeline, and so less doubt.
double price_variance(const struct replayed_loop *loop, const struct group *whole, const struct core *core)
{
	struct replayed_loop slower = *loop;
	double factor = 1 + pipeline_error(loop), cycles[SCENARIO_COUNT], slower_cycles[SCENARIO_COUNT];
	for (int scenario = 0; scenario < SCENARIO_COUNT; scenario++)
		slower.weighted.cycles[scenario] *= factor;
	price_group(cycles, loop, whole, core);
	price_group(slower_cycles, &slower, whole, core);
	return pow(slower_cycles[AS_IT_IS] - cycles[AS_IT_IS], 2);
}

double guessed_cycles_per_instruction(const struct core *core)
{
	return 1 / (core->issue_width * guessed_issue_share);
}

// The levels work at once, so the slowest decides.
static double cycles_at_roofs(const struct group *group, const struct roofs *roofs)
{
	double cycles = 0;
	for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++) {
		double bytes = group->bytes[level][DIRECTION_READ] + group->bytes[level][DIRECTION_WRITTEN];
		cycles = fmax(cycles, bytes * roofs->core.ghz / roofs_peak_gb_per_s(roofs, 1, level));
	}
	return cycles;
}

double guessed_cycles(const struct group *group, const struct roofs *roofs)
{
	return fmax(fmax(group->instructions, 0) * guessed_cycles_per_instruction(&roofs->core),
		    cycles_at_roofs(group, roofs));
}

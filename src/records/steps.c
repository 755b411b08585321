#include "records/steps.h"

#include <math.h>
#include <stdlib.h>

#include "model/parts.h"
#include "records/estimate.h"
#include "records/pieces.h"
#include "util/util.h"

struct timeline_step {
	struct group group;
	double busy_seconds;
	// Claims come function by function, so only the current one's time and the best so far are kept.
	uint32_t function, main_function;
	double function_seconds, main_seconds;
};

struct step_division {
	const struct run_facts *facts;
	const struct step_clock *clock;
	struct timeline_step *steps;
	// What no claim names, and how the model prices it.
	struct row rest;
	struct cost_sums rest_costs;
};

static double instructions_of(const struct row *row)
{
	return row->versions[VERSION_FAST].instructions + row->versions[VERSION_TRACED].instructions;
}

static void add_row(struct row *sum, const struct row *row)
{
	row_add_share(sum, row, 1);
	sum->native.thread_seconds += row->native.thread_seconds;
	sum->native.wall_seconds += row->native.wall_seconds;
	sum->native.doubt += row->native.doubt;
}

// The caches above the last, which are watched only now and then, go by the instructions.
static struct row share_of(const struct row *row, const double shares[CLAIMED_COUNT])
{
	struct row part = {.cost = row->cost};
	row_add_share(&part, row, shares[CLAIMED_INSTRUCTIONS]);
	for (int kind = 0; kind < FLOP_KINDS; kind++)
		part.work.flops[kind] = row->work.flops[kind] * shares[CLAIMED_FLOPS];
	for (int direction = 0; direction < DIRECTION_COUNT; direction++)
		part.lines[LEVEL_DRAM][direction] =
			row->lines[LEVEL_DRAM][direction] * shares[CLAIMED_LINES_READ + direction];
	double wall = shares[CLAIMED_WALL_SECONDS], kernel = shares[CLAIMED_KERNEL_SECONDS];
	part.native = (struct native_time){row->native.thread_seconds * shares[CLAIMED_THREAD_SECONDS],
					   row->native.wall_seconds * wall, row->native.doubt * wall};
	part.kernel =
		(struct kernel_sums){row->kernel.call_seconds * kernel, row->kernel.fault_seconds * kernel,
				     row->kernel.calls * kernel, row->kernel.faults * kernel};
	return part;
}

static void add_to_rest(struct step_division *division, const struct row *row)
{
	add_row(&division->rest, row);
	cost_sums_add(&division->rest_costs, row->cost, instructions_of(row),
		      row->work.loaded + row->work.stored);
}

static void sum_claims(double sums[CLAIMED_COUNT], const struct claim *claims, size_t count)
{
	for (enum claimed kind = 0; kind < CLAIMED_COUNT; kind++) {
		sums[kind] = 0;
		for (size_t i = 0; i < count; i++)
			sums[kind] += fmax(claims[i].amounts[kind], 0);
	}
}

static void note_time(struct timeline_step *step, uint32_t function, double seconds)
{
	step->function_seconds = seconds + (step->function == function ? step->function_seconds : 0);
	step->function = function;
	if (step->function_seconds > step->main_seconds && function != NO_FUNCTION) {
		step->main_function = function;
		step->main_seconds = step->function_seconds;
	}
}

static void give_to_step(struct step_division *division, const struct row *row, const struct claim *claim,
			 const double shares[CLAIMED_COUNT])
{
	struct timeline_step *step = &division->steps[step_at(division->clock, claim->time)];
	struct row part = share_of(row, shares);
	group_add(&step->group, &part, division->facts);
	note_time(step, claim->function, part.native.thread_seconds);
	step->busy_seconds += claim->amounts[CLAIMED_BUSY_SECONDS];
}

// A loop has no claim of its own in a step where it did little. So its claims may add up to less than its
// row, and what is left goes to the rest.
static void divide_loop(struct step_division *division, const struct row *row, const struct claim *claims,
			size_t count)
{
	const double counted[CLAIMED_COUNT] = {instructions_of(row), work_flops(&row->work),
					       row->lines[LEVEL_DRAM][DIRECTION_READ],
					       row->lines[LEVEL_DRAM][DIRECTION_WRITTEN]};
	double claimed[CLAIMED_COUNT], shares[CLAIMED_COUNT];
	sum_claims(claimed, claims, count);
	for (const struct claim *claim = claims; claim < claims + count; claim++) {
		for (enum claimed kind = 0; kind < CLAIMED_COUNT; kind++)
			shares[kind] = claimed[kind] > 0 ? fmax(claim->amounts[kind], 0) /
								   fmax(claimed[kind], counted[kind])
							 : 0;
		give_to_step(division, row, claim, shares);
	}
	for (enum claimed kind = 0; kind < CLAIMED_COUNT; kind++)
		shares[kind] = claimed[kind] > 0 ? 1 - claimed[kind] / fmax(claimed[kind], counted[kind]) : 1;
	struct row unclaimed = share_of(row, shares);
	add_to_rest(division, &unclaimed);
}

static struct loop_cost mean_cost(const struct cost_sums *sums, double instructions)
{
	struct loop_cost cost = {.is_replayed = sums->replayed > sums->modelled / 2,
				 .seconds = sums->modelled / instructions,
				 .perfect_memory = sums->perfect_memory / instructions,
				 .perfect_core = sums->perfect_core / instructions};
	for (enum cause cause = 0; cause < FIRST_MEASURED_CAUSE; cause++)
		cost.saved[cause] = sums->saved[cause] / instructions;
	return cost;
}

// A figure that no step claims is spread over the steps by their time.
static void divide_rest(struct step_division *division, const struct claim *claims, size_t count)
{
	struct loop_cost cost = mean_cost(&division->rest_costs, fmax(instructions_of(&division->rest), 1));
	division->rest.cost = &cost;
	const struct step_clock *clock = division->clock;
	double claimed[CLAIMED_COUNT], shares[CLAIMED_COUNT], seconds = clock->starts[clock->open + 1];
	sum_claims(claimed, claims, count);
	for (size_t step = 0, next = 0; step <= clock->open; step++) {
		struct claim claim = {.time = clock->starts[step]};
		if (next < count && step_at(clock, claims[next].time) == step)
			claim = claims[next++];
		for (enum claimed kind = 0; kind < CLAIMED_COUNT; kind++)
			shares[kind] = claimed[kind] > 0 ? fmax(claim.amounts[kind], 0) / claimed[kind]
							 : step_seconds(clock, step) / seconds;
		give_to_step(division, &division->rest, &claim, shares);
	}
	division->rest.cost = NULL;
}

static int compare_to_claim(const struct row *row, const struct claim *claim)
{
	if (row->key.function != claim->function)
		return row->key.function < claim->function ? -1 : 1;
	return (row->key.loop > claim->loop) - (row->key.loop < claim->loop);
}

static size_t claims_of_loop(const struct claim *first, const struct claim *end)
{
	const struct claim *claim = first;
	while (claim < end && claim->function == first->function && claim->loop == first->loop)
		claim++;
	return claim - first;
}

// The rows and the claims are both in order of function and loop.
static void divide_rows(struct step_division *division, const struct recording *recording,
			const struct claims *claims)
{
	const struct claim *end = claims->items + claims->count;
	size_t rest_count = claims->count && claims->items->function == NO_FUNCTION
				    ? claims_of_loop(claims->items, end)
				    : 0;
	struct row *const *row = recording->rows, *const *last_row = row + recording->row_count;
	for (const struct claim *claim = claims->items + rest_count; claim < end;) {
		struct row loop = {0};
		for (; row < last_row && compare_to_claim(*row, claim) < 0; row++)
			add_to_rest(division, *row);
		for (; row < last_row && compare_to_claim(*row, claim) == 0; row++) {
			add_row(&loop, *row);
			loop.cost = loop.cost ? loop.cost : (*row)->cost;
		}
		size_t count = claims_of_loop(claim, end);
		divide_loop(division, &loop, claim, count);
		claim += count;
	}
	for (; row < last_row; row++)
		add_to_rest(division, *row);
	divide_rest(division, claims->items, rest_count);
}

static double idle_seconds(const struct step_division *division, size_t step)
{
	return fmax(step_seconds(division->clock, step) - division->steps[step].busy_seconds, 0);
}

// The steps share the total's idle time as they were seen to be idle.
static double idle_scale(const struct step_division *division, double total_seconds)
{
	double seen = 0;
	for (size_t step = 0; step <= division->clock->open; step++) {
		total_seconds -= division->steps[step].group.native.wall_seconds;
		seen += idle_seconds(division, step);
	}
	return seen > 0 ? fmax(total_seconds, 0) / seen : 0;
}

void steps_describe(struct measurement *measurement, const struct code *code, struct recording *recording,
		    const struct step_clock *clock, struct claims *claims)
{
	struct step_division division = {.facts = &recording->facts,
					 .clock = clock,
					 .steps = xcalloc(clock->open + 1, sizeof(struct timeline_step))};
	claims_combine(claims, clock);
	rows_sort_by_loop(recording);
	divide_rows(&division, recording, claims);
	double scale = idle_scale(&division, measurement->total.seconds.value);
	for (size_t i = 0; i <= clock->open; i++) {
		const struct timeline_step *step = &division.steps[i];
		struct part *part = parts_add(&measurement->timeline, NULL);
		part->name =
			step->main_function == NO_FUNCTION ? NULL : function_name(code, step->main_function);
		part->point.counts =
			estimate_step(&step->group, &recording->facts, scale * idle_seconds(&division, i));
	}
	free(division.steps);
}

#include "records/callers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/parts.h"
#include "model/stacks.h"
#include "records/functions.h"
#include "records/lines.h"
#include "records/sampled_group.h"
#include "util/key_index.h"
#include "util/util.h"

// Reading lines takes time. Where many functions ran, those with less of the run than this go without.
static const double least_located_share = 1e-4;

struct caller {
	struct sampled_group group;
	bool is_wanted;           // it was asked for, or is a listed function
	const struct row *latest; // a routine that is on a stack twice gets the row once
};

struct grouping {
	struct frames *frames;
	const struct run_facts *facts;
	double *function_doubts; // the sum of each function's rows' `flop_doubt`
	struct caller **callers; // by routine
	size_t caller_count;
	struct lines lines;
	const char *const *kept;
	json_t *listed; // has the place 0 for the name of each listed function
	struct stacks *stacks;
};

static double share(double part, double whole)
{
	return whole > 0 ? fmax(part, 0) / whole : 0;
}

static struct stack_weights weights_of(const struct row *row, const struct run_facts *facts)
{
	struct group group = {0};
	group_add(&group, row, facts);
	const double *bytes = group.bytes[LEVEL_DRAM];
	return (struct stack_weights){
		{[WEIGHT_SECONDS] = group.native.wall_seconds,
		 [WEIGHT_FLOPS] = work_flops(&group.work),
		 [WEIGHT_DRAM_BYTES] = bytes[DIRECTION_READ] + bytes[DIRECTION_WRITTEN]}};
}

// Adds each path's weight to the functions on it. A path comes after those that it names.
static void spread_to_functions(double by_function[], double by_path[], const struct call_paths *paths)
{
	for (size_t number = paths->count; number-- > NO_PATH + 1;) {
		const struct path *path = &paths->items[number];
		by_path[path->parent] += by_path[number];
		if (path->step == PATH_STARTER)
			by_path[path->other] += by_path[number];
		by_function[path->call.function] += by_path[number];
		by_function[path->callee] += by_path[number];
	}
}

// Returns a flag for each function, for the caller to free.
static bool *find_minor(const struct frames *frames, const struct recording *recording,
			const struct counts *total)
{
	const struct code *code = frames->code;
	double *by_function = xcalloc(code->function_count + 1, sizeof(double)),
	       *by_path = xcalloc(frames->paths->count + 1, sizeof(double));
	struct stack_weights whole = stack_weights_of(total);
	for (size_t i = 0; i < recording->row_count; i++) {
		const struct row *row = recording->rows[i];
		struct stack_weights weights = weights_of(row, &recording->facts);
		for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++) {
			by_function[row->key.function] += share(weights.of[weight], whole.of[weight]);
			by_path[row->key.path] += share(weights.of[weight], whole.of[weight]);
		}
	}
	spread_to_functions(by_function, by_path, frames->paths);
	bool *is_minor = xcalloc(code->function_count + 1, sizeof(bool)),
	     has_few = code_has_few_functions(code);
	for (size_t i = NO_FUNCTION + 1; i < code->function_count; i++)
		is_minor[i] = by_function[i] < least_located_share &&
			      !(has_few && code->functions[i].owner->is_program);
	free(by_function);
	free(by_path);
	return is_minor;
}

static struct caller *caller_of(struct grouping *grouping, const struct routine *routine)
{
	while (grouping->caller_count <= routine->number) {
		grouping->callers = xgrow(grouping->callers, grouping->caller_count, sizeof(struct caller *));
		grouping->callers[grouping->caller_count++] = NULL;
	}
	struct caller **place = &grouping->callers[routine->number];
	if (!*place) {
		*place = xcalloc(1, sizeof(**place));
		(*place)->is_wanted = key_index(&grouping->listed, routine->name, 1) == 0 ||
				      function_is_kept(routine->name, routine->other_names, grouping->kept);
	}
	return *place;
}

// A Python function is told apart by its line, since its callees have no other sign of where they were
// called.
static size_t add_to_stacks(struct stacks *stacks, size_t caller, const struct frame *frame)
{
	bool has_line = frame->routine->is_python;
	return stacks_add(stacks, caller, frame->routine->name, has_line ? frame->file : NULL,
			  has_line ? frame->line : -1);
}

// Templates and stripped libraries have long chains of calls that would be most of the result, and say
// nothing.
static bool is_library_detail(const struct frame *frame)
{
	return (frame->is_inlined && !frame->is_own) || frame->routine->is_nameless;
}

static void add_row(struct grouping *grouping, const struct row *row, const struct stack *stack)
{
	struct sampled_row sampled = {row, grouping->facts, grouping->function_doubts[row->key.function]};
	size_t node = STACK_ROOT;
	for (size_t i = 0; i < stack->count; i++) {
		struct caller *caller = caller_of(grouping, stack->items[i]->routine);
		if (caller->latest == row || (is_library_detail(stack->items[i]) && !caller->is_wanted))
			continue;
		caller->latest = row;
		sampled_group_add(&caller->group, &sampled);
		node = add_to_stacks(grouping->stacks, node, stack->items[i]);
	}
	if (node == STACK_ROOT)
		node = stacks_add(grouping->stacks, node, OTHER_FUNCTIONS, NULL, -1);
	stack_weights_add(&grouping->stacks->items[node].own, weights_of(row, grouping->facts));
	lines_add(&grouping->lines, &sampled, stack);
}

static void list_callers(struct measurement *measurement, const struct grouping *grouping)
{
	bool lists_program = code_has_few_functions(grouping->frames->code);
	for (size_t i = 0; i < grouping->caller_count; i++) {
		if (!grouping->callers[i] || !grouping->callers[i]->latest)
			continue;
		const struct routine *routine = grouping->frames->routines[i];
		struct counts counts = sampled_group_estimate(&grouping->callers[i]->group, grouping->facts);
		if (!function_has_weight(&counts, &measurement->total) &&
		    !(lists_program && routine->is_programs_own) && !grouping->callers[i]->is_wanted)
			continue;
		struct part *caller = parts_add(&measurement->callers, routine->name);
		caller->other_names = texts_copy(routine->other_names);
		caller->module = text_copy(routine->module);
		caller->file = text_copy(routine->file);
		caller->line = routine->line;
		caller->is_python = routine->is_python;
		caller->point.counts = counts;
	}
}

static int by_function(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	return (a->key.function > b->key.function) - (a->key.function < b->key.function);
}

void callers_describe(struct measurement *measurement, struct frames *frames, struct recording *recording,
		      const char *const kept[])
{
	struct grouping grouping = {frames, &recording->facts,
				    xcalloc(frames->code->function_count + 1, sizeof(double)), .kept = kept,
				    .stacks = &measurement->stacks};
	for (size_t i = 0; i < measurement->functions.count; i++)
		key_index(&grouping.listed, measurement->functions.items[i].name, 0);
	bool *is_minor = find_minor(frames, recording, &measurement->total);
	frames->is_minor = is_minor;
	qsort(recording->rows, recording->row_count, sizeof(struct row *), by_function);
	for (size_t i = 0; i < recording->row_count; i++)
		grouping.function_doubts[recording->rows[i]->key.function] += recording->rows[i]->flop_doubt;
	struct stack stack = {0};
	for (size_t i = 0; i < recording->row_count; i++) {
		const struct row *row = recording->rows[i];
		stack_resolve(&stack, frames, row->key.path,
			      (struct code_address){row->key.function, row->latch});
		add_row(&grouping, row, &stack);
	}
	list_callers(measurement, &grouping);
	lines_describe(measurement, &grouping.lines, grouping.facts);
	if (own_code_has_globs(&frames->own) && measurement->lines.count == 0)
		notes_add_code(&measurement->notes, NOTE_NO_OWN_LINES);
	stacks_prune(&measurement->stacks);

	lines_release(&grouping.lines);
	for (size_t i = 0; i < grouping.caller_count; i++)
		free(grouping.callers[i]);
	free(grouping.callers);
	json_decref(grouping.listed);
	free(grouping.function_doubts);
	free(stack.items);
	frames->is_minor = NULL;
	free(is_minor);
}

// The call stacks as a tree of rows, each with all that it calls.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "page/section.h"
#include "util/util.h"
#include "words/part_names.h"

struct weighed_call {
	const struct stack_node *node;
	struct stack_weights all; // with its callees
};

struct call_tree {
	const struct section *section;
	struct weighed_call *calls; // those that get rows, the longest first
	size_t count;
};

// A caller comes before a callee that is as long, so the rows that are kept form a tree.
static int longest_first(const void *left, const void *right)
{
	const struct weighed_call *a = left, *b = right;
	if (a->all.of[WEIGHT_SECONDS] != b->all.of[WEIGHT_SECONDS])
		return a->all.of[WEIGHT_SECONDS] < b->all.of[WEIGHT_SECONDS] ? 1 : -1;
	return a->node < b->node ? -1 : 1;
}

static struct call_tree tree_of(const struct section *section)
{
	const struct stacks *stacks = &section->result->stacks;
	struct call_tree tree = {section, xcalloc(stacks->count, sizeof(*tree.calls)), 0};
	for (size_t i = stacks->count; i-- > 0;) {
		const struct stack_node *node = tree.calls[i].node = &stacks->items[i];
		stack_weights_add(&tree.calls[i].all, node->own);
		if (node->caller != STACK_ROOT)
			stack_weights_add(&tree.calls[node->caller].all, tree.calls[i].all);
	}
	double least = LEAST_ROW_SHARE * section->result->total.counts.seconds.value;
	for (size_t i = 0; i < stacks->count; i++)
		if (tree.calls[i].all.of[WEIGHT_SECONDS] >= least)
			tree.calls[tree.count++] = tree.calls[i];
	qsort(tree.calls, tree.count, sizeof(*tree.calls), longest_first);
	if (tree.count > MOST_ROWS)
		tree.count = MOST_ROWS;
	return tree;
}

// Causes are known for a function with all its callers together. They hold for a call that is nearly all of
// it.
static const struct point *point_of(const struct result *result, const struct weighed_call *call)
{
	static const double least_share = 0.9;
	for (size_t i = 0; i < result->callers.count; i++) {
		const struct part *caller = &result->callers.items[i];
		if (strcmp(caller->name, call->node->name) == 0)
			return call->all.of[WEIGHT_SECONDS] >=
					       least_share * caller->point.counts.seconds.value
				       ? &caller->point
				       : NULL;
	}
	return NULL;
}

static bool has_callees(const struct call_tree *tree, size_t index)
{
	for (size_t i = 0; i < tree->count; i++)
		if (tree->calls[i].node->caller == index)
			return true;
	return false;
}

static void put_call(const struct call_tree *tree, const struct weighed_call *call, size_t index, int depth)
{
	const struct section *section = tree->section;
	FILE *out = section->out;
	const struct stack_node *node = call->node;
	struct table_row row = row_at(section->result, ROW_CALL, index);
	row.point = point_of(section->result, call);
	const double *all = call->all.of, seconds = section->result->total.counts.seconds.value;
	char *name = function_title(node->name);
	char *place = short_source_line(node->file, node->line);
	struct row_id link = node->file ? id_of_line(section, node->file, node->line)
					: id_of_function(section, node->name);
	// A function's own row has its full name, which may be thousands of bytes.
	struct row_markup markup = {name,      place, link.text[0] ? NULL : node->name,
				    link.text, depth, .has_children = has_callees(tree, index)};
	start_row(section, &row, &markup);
	put_share_cell(out, all[WEIGHT_SECONDS] / seconds);
	put_cell(out, cell_of(figure_percent, node->own.of[WEIGHT_SECONDS] / seconds));
	put_cell(out, cell_of(figure_bytes, all[WEIGHT_DRAM_BYTES]));
	if (row.point)
		put_limit_cell(out, &row);
	else
		fputs("<td class=\"limit\"></td>", out);
	start_details(out, &row, &markup);
	if (row.point)
		put_cause_bars(out, row.point);
	end_row(out);
	free(place);
	free(name);
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than there are rows.
static void put_callees(const struct call_tree *tree, size_t caller, int depth)
{
	for (const struct weighed_call *call = tree->calls; call < tree->calls + tree->count; call++) {
		if (call->node->caller != caller)
			continue;
		size_t index = call->node - tree->section->result->stacks.items;
		put_call(tree, call, index, depth);
		put_callees(tree, index, depth + 1);
	}
}

void put_call_tree(const struct section *section)
{
	struct call_tree tree = tree_of(section);
	start_table(section->out, "calls", false,
		    (const char *const[]){"Call", "Time", "Own time", "DRAM bytes", "Limit", NULL});
	put_callees(&tree, STACK_ROOT, 0);
	fputs("</table>\n", section->out);
	free(tree.calls);
}

#include "model/stacks.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "model/fields.h"
#include "model/parts.h"
#include "util/key_index.h"
#include "util/util.h"

const char *const weight_names[WEIGHT_COUNT] = {"seconds", "flops", "dram_bytes"};

// A node with less than this share of every weight is under a pixel wide in a flame graph.
static const double least_share = 2e-4;

struct stack_weights stack_weights_of(const struct counts *counts)
{
	return (struct stack_weights){{counts->seconds.value, counts->flops.value, counts->dram_bytes.value}};
}

void stack_weights_add(struct stack_weights *sum, struct stack_weights addend)
{
	for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
		sum->of[weight] += addend.of[weight];
}

struct known_node {
	struct stack_node node;
	size_t index;
};

static int compare_nodes(const void *left, const void *right)
{
	const struct stack_node *a = left, *b = right;
	if (a->caller != b->caller)
		return a->caller < b->caller ? -1 : 1;
	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	return strcmp(a->name, b->name) ?: strcmp(a->file ?: "", b->file ?: "");
}

size_t stacks_add(struct stacks *stacks, size_t caller, const char *name, const char *file, int line)
{
	struct stack_node wanted = {
		.caller = caller, .name = (char *)name, .file = (char *)file, .line = line};
	struct known_node **found = tfind(&wanted, &stacks->index, compare_nodes);
	if (found)
		return (*found)->index;
	struct known_node *known = xcalloc(1, sizeof(*known));
	*known = (struct known_node){{caller, xstrdup(name), text_copy(file), .line = line}, stacks->count};
	xtsearch(known, &stacks->index, compare_nodes);
	stacks->items = xgrow(stacks->items, stacks->count, sizeof(*stacks->items));
	stacks->items[stacks->count] = known->node;
	return stacks->count++;
}

// `is_kept` may be NULL for all. The callees of a node that is not kept are not kept either.
static void add_kept(struct stacks *sum, const struct stacks *stacks, const bool is_kept[])
{
	size_t *indices = xcalloc(stacks->count, sizeof(*indices));
	for (size_t i = 0; i < stacks->count; i++) {
		const struct stack_node *node = &stacks->items[i];
		size_t caller = node->caller == STACK_ROOT ? STACK_ROOT : indices[node->caller];
		if (!is_kept || is_kept[i])
			indices[i] = stacks_add(sum, caller, node->name, node->file, node->line);
		else if (caller < sum->count)
			indices[i] = caller;
		else
			indices[i] = stacks_add(sum, STACK_ROOT, OTHER_FUNCTIONS, NULL, -1);
		stack_weights_add(&sum->items[indices[i]].own, node->own);
	}
	free(indices);
}

void stacks_merge(struct stacks *sum, const struct stacks *stacks)
{
	add_kept(sum, stacks, NULL);
}

// Returns each node's weights with its callees', and then those of all, for the caller to free.
static struct stack_weights *with_callees(const struct stacks *stacks)
{
	struct stack_weights *sums = xcalloc(stacks->count + 1, sizeof(*sums));
	for (size_t i = stacks->count; i-- > 0;) {
		const struct stack_node *node = &stacks->items[i];
		for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
			sums[i].of[weight] += fmax(node->own.of[weight], 0);
		stack_weights_add(&sums[node->caller == STACK_ROOT ? stacks->count : node->caller], sums[i]);
	}
	return sums;
}

void stacks_prune(struct stacks *stacks)
{
	struct stack_weights *sums = with_callees(stacks);
	bool *is_kept = xcalloc(stacks->count, sizeof(*is_kept));
	for (size_t i = 0; i < stacks->count; i++)
		for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
			is_kept[i] |= sums[i].of[weight] > least_share * sums[stacks->count].of[weight];
	struct stacks pruned = {0};
	add_kept(&pruned, stacks, is_kept);
	stacks_release(stacks);
	*stacks = pruned;
	free(is_kept);
	free(sums);
}

void stacks_scale(struct stacks *stacks, enum weight weight, double factor)
{
	for (size_t i = 0; i < stacks->count; i++)
		stacks->items[i].own.of[weight] *= factor;
}

// Finds the first index of a name in a list. A name that is not in the list gets `count`, its length.
struct name_index {
	json_t *indices;
	size_t count;
};

static struct name_index index_names(const char *const names[])
{
	struct name_index list = {0};
	for (; names[list.count]; list.count++)
		key_index(&list.indices, names[list.count], list.count);
	return list;
}

static size_t index_of_name(struct name_index *list, const char *name)
{
	return key_index(&list->indices, name, list->count);
}

struct stack_weights *stacks_shares_beneath(const struct stacks *stacks, const char *const names[],
					    const char *const callers[])
{
	struct name_index named = index_names(names), calling = index_names(callers);
	struct stack_weights *sums = with_callees(stacks), *all = xcalloc(named.count + 1, sizeof(*all)),
			     *beneath = xcalloc(named.count + 1, sizeof(*beneath)),
			     *shares = xcalloc(named.count, sizeof(*shares));
	bool *covers = xcalloc(stacks->count, sizeof(*covers));
	for (size_t i = 0; i < stacks->count; i++) {
		const struct stack_node *node = &stacks->items[i];
		bool is_beneath = node->caller != STACK_ROOT && covers[node->caller];
		covers[i] = is_beneath || index_of_name(&calling, node->name) < calling.count;
		stack_weights_add(&all[index_of_name(&named, node->name)], sums[i]);
		if (is_beneath)
			stack_weights_add(&beneath[index_of_name(&named, node->name)], sums[i]);
	}
	for (size_t i = 0; i < named.count; i++) {
		size_t index = index_of_name(&named, names[i]);
		for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
			if (all[index].of[weight] > 0)
				shares[i].of[weight] = beneath[index].of[weight] / all[index].of[weight];
	}
	json_decref(named.indices);
	json_decref(calling.indices);
	free(covers);
	free(beneath);
	free(all);
	free(sums);
	return shares;
}

void stacks_release(struct stacks *stacks)
{
	for (size_t i = 0; i < stacks->count; i++) {
		free(stacks->items[i].name);
		free(stacks->items[i].file);
	}
	free(stacks->items);
	tdestroy(stacks->index, free);
	*stacks = (struct stacks){0};
}

static void node_fields(struct fields fields, struct stack_node *node, int *caller)
{
	field_integer(fields, "caller", caller);
	field_text(fields, "name", &node->name);
	if (node->file || !fields.writing) {
		field_text(fields, "file", &node->file);
		field_integer(fields, "line", &node->line);
	}
	for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
		field_number(fields, weight_names[weight], &node->own.of[weight]);
}

json_t *stacks_to_json(const struct stacks *stacks)
{
	json_t *list = json_array();
	for (size_t i = 0; i < stacks->count; i++) {
		struct stack_node node = stacks->items[i];
		int caller = node.caller == STACK_ROOT ? -1 : (int)node.caller;
		for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
			if (!isnan(node.own.of[weight]))
				node.own.of[weight] =
					fmax(weight == WEIGHT_SECONDS ? node.own.of[weight]
								      : round(node.own.of[weight]),
					     0);
		json_t *json = json_object();
		node_fields((struct fields){.object = json, .writing = true}, &node, &caller);
		json_array_append_new(list, json);
	}
	return list;
}

const char *stacks_from_json(const json_t *json, struct stacks *stacks)
{
	const char *bad_key = json && !json_is_null(json) && !json_is_array(json) ? "stacks" : NULL;
	size_t *indices = xcalloc(json_array_size(json), sizeof(*indices));
	for (size_t i = 0; i < json_array_size(json) && !bad_key; i++) {
		struct stack_node node = {0};
		int caller;
		node_fields((struct fields){.object = json_array_get(json, i), .bad_key = &bad_key}, &node,
			    &caller);
		if (!bad_key && (!node.name || caller >= (int)i))
			bad_key = "stacks";
		if (!bad_key) {
			indices[i] = stacks_add(stacks, caller < 0 ? STACK_ROOT : indices[caller], node.name,
						node.file, node.line);
			stack_weights_add(&stacks->items[indices[i]].own, node.own);
		}
		free(node.name);
		free(node.file);
	}
	free(indices);
	return bad_key;
}

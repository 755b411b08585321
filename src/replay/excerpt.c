#include "replay/excerpt.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

static int compare_ops(const void *left, const void *right)
{
	return memcmp(left, right, offsetof(struct op, class));
}

const struct op *excerpts_op(struct excerpts *excerpts, const struct op *op, int flop_kind)
{
	struct op **found = tfind(op, &excerpts->op_index, compare_ops);
	if (found)
		return *found;
	struct op *added = xcalloc(1, sizeof(*added));
	*added = *op;
	op_decode(added, flop_kind);
	xtsearch(added, &excerpts->op_index, compare_ops);
	return added;
}

static int compare_loops(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct row_key));
}

struct replayed_loop *excerpts_find_loop(const struct excerpts *excerpts, struct row_key key)
{
	struct replayed_loop **found = tfind(&key, &excerpts->loop_index, compare_loops);
	return found ? *found : NULL;
}

struct replayed_loop *excerpts_loop(struct excerpts *excerpts, struct row_key key)
{
	struct replayed_loop *loop = excerpts_find_loop(excerpts, key);
	if (loop)
		return loop;
	loop = xcalloc(1, sizeof(*loop));
	loop->number = excerpts->loop_count;
	loop->key = key;
	xtsearch(loop, &excerpts->loop_index, compare_loops);
	excerpts->loops = xgrow(excerpts->loops, excerpts->loop_count, sizeof(struct replayed_loop *));
	return excerpts->loops[excerpts->loop_count++] = loop;
}

static int compare_sites(const void *left, const void *right)
{
	return memcmp(left, right, offsetof(struct site, runs));
}

struct site *excerpts_site(struct excerpts *excerpts, struct replayed_loop *loop, uint64_t address,
			   const struct op *op)
{
	struct site wanted = {.op = op, .loop = loop, .address = address};
	struct site **found = tfind(&wanted, &excerpts->site_index, compare_sites);
	if (found)
		return *found;
	struct site *site = xcalloc(1, sizeof(*site));
	*site = wanted;
	xtsearch(site, &excerpts->site_index, compare_sites);
	loop->sites = xgrow(loop->sites, loop->site_count, sizeof(struct site *));
	return loop->sites[loop->site_count++] = site;
}

struct excerpt *excerpts_add(struct excerpts *excerpts, size_t steps, size_t accesses)
{
	struct excerpt *excerpt = xcalloc(1, sizeof(*excerpt));
	excerpt->steps = xreallocarray(NULL, steps + 1, sizeof(*excerpt->steps));
	excerpt->accesses = xreallocarray(NULL, accesses + 1, sizeof(*excerpt->accesses));
	excerpts->items = xgrow(excerpts->items, excerpts->count, sizeof(struct excerpt *));
	return excerpts->items[excerpts->count++] = excerpt;
}

void excerpts_release(struct excerpts *excerpts)
{
	for (size_t i = 0; i < excerpts->count; i++) {
		free(excerpts->items[i]->steps);
		free(excerpts->items[i]->accesses);
		free(excerpts->items[i]);
	}
	for (size_t i = 0; i < excerpts->loop_count; i++)
		free(excerpts->loops[i]->sites);
	tdestroy(excerpts->site_index, free);
	tdestroy(excerpts->loop_index, free);
	tdestroy(excerpts->op_index, free);
	free(excerpts->loops);
	free(excerpts->items);
	*excerpts = (struct excerpts){0};
}

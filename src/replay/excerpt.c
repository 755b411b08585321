#include "replay/excerpt.h"

#include <stdlib.h>

#include "util/util.h"

const struct op *excerpts_op(struct excerpts *excerpts, const struct op *op, int flop_kind)
{
	struct op *found = hash_index_find(&excerpts->op_index, op, offsetof(struct op, class));
	if (found)
		return found;
	struct op *added = xcalloc(1, sizeof(*added));
	*added = *op;
	op_decode(added, flop_kind);
	hash_index_add(&excerpts->op_index, added, offsetof(struct op, class));
	return added;
}

struct replayed_loop *excerpts_find_loop(const struct excerpts *excerpts, struct row_key key)
{
	return hash_index_find(&excerpts->loop_index, &key, sizeof(struct row_key));
}

struct replayed_loop *excerpts_loop(struct excerpts *excerpts, struct row_key key)
{
	struct replayed_loop *loop = excerpts_find_loop(excerpts, key);
	if (loop)
		return loop;
	loop = xcalloc(1, sizeof(*loop));
	loop->number = excerpts->loop_count;
	loop->key = key;
	hash_index_add(&excerpts->loop_index, loop, sizeof(struct row_key));
	excerpts->loops = xgrow(excerpts->loops, excerpts->loop_count, sizeof(struct replayed_loop *));
	return excerpts->loops[excerpts->loop_count++] = loop;
}

struct site *excerpts_site(struct excerpts *excerpts, struct replayed_loop *loop, uint64_t address,
			   const struct op *op)
{
	struct site wanted = {.op = op, .loop = loop, .address = address};
	struct site *found = hash_index_find(&excerpts->site_index, &wanted, offsetof(struct site, runs));
	if (found)
		return found;
	struct site *site = xcalloc(1, sizeof(*site));
	*site = wanted;
	hash_index_add(&excerpts->site_index, site, offsetof(struct site, runs));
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
	hash_index_release(&excerpts->site_index, free);
	hash_index_release(&excerpts->loop_index, free);
	hash_index_release(&excerpts->op_index, free);
	free(excerpts->loops);
	free(excerpts->items);
	*excerpts = (struct excerpts){0};
}

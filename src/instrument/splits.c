#include "instrument/splits.h"

#include <math.h>
#include <stdlib.h>

#include "util/util.h"

// Samples that stand for less than this share of what was counted have missed most of it.
static const double least_sampled_share = 0.5;

enum split_scope { SCOPE_BLOCK, SCOPE_FUNCTION, SCOPE_COUNT };

static size_t pool_index(const struct splits *splits, uint32_t block, enum split_scope scope)
{
	return scope == SCOPE_BLOCK ? block : splits->block_count + splits->places[block].function;
}

static void add_amounts(struct amounts *sum, const struct amounts *addend)
{
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
		sum->of[measure] += addend->of[measure];
	sum->near_work += addend->near_work;
}

static void add_sampled(struct splits *splits, uint32_t block, struct amounts amounts, double variance)
{
	if (block >= splits->block_count || splits->places[block].function == NO_FUNCTION ||
	    amounts.path == NO_PATH)
		return;
	for (enum split_scope scope = 0; scope < SCOPE_COUNT; scope++) {
		struct pool **place = &splits->pools[pool_index(splits, block, scope)];
		struct pool *pool = *place = *place ?: xcalloc(1, sizeof(*pool));
		pool->paths = xgrow(pool->paths, pool->count, sizeof(amounts));
		pool->paths[pool->count++] = amounts;
		pool->work_variance += variance;
		add_amounts(&pool->sampled, &amounts);
	}
}

static void add_counted(struct splits *splits, uint32_t block, struct amounts amounts)
{
	for (enum split_scope scope = 0; scope < SCOPE_COUNT && block < splits->block_count; scope++)
		if (splits->pools[pool_index(splits, block, scope)])
			add_amounts(&splits->pools[pool_index(splits, block, scope)]->counted, &amounts);
}

static void add_all_sampled(struct splits *splits, const struct snapshot *snapshot,
			    const struct samples *samples, const struct path_numbers *numbers)
{
	for (size_t i = 0; i < snapshot->weight_count; i++) {
		const struct weight_record *weight = &snapshot->weights[i];
		if (weight->key.item >= snapshot->block_count)
			continue;
		struct amounts amounts = {.path = path_number(numbers, weight->key.path)};
		double instructions = snapshot->blocks[weight->key.item].instructions;
		amounts.of[MEASURE_WORK] = (double)weight->runs * instructions;
		amounts.near_work = (double)weight->near_runs * instructions;
		for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++)
			amounts.of[level] = (double)weight->lines[level] / WEIGHT_ONE;
		add_sampled(splits, weight->key.item, amounts,
			    (double)weight->squares * WEIGHT_ONE * instructions * instructions);
	}
	for (size_t i = 0; i < samples->count; i++) {
		const struct block_samples *ticks = samples->items[i];
		struct amounts amounts = {.path = path_number(numbers, ticks->path)};
		for (int version = 0; version < VERSION_COUNT; version++)
			amounts.of[MEASURE_TIME] += ticks->versions[version].thread_seconds;
		add_sampled(splits, ticks->block, amounts, 0);
	}
}

static void add_all_counted(struct splits *splits, const struct snapshot *snapshot)
{
	for (uint32_t block = 0; block < snapshot->block_count; block++) {
		double instructions = (double)snapshot->runs[block] * snapshot->blocks[block].instructions;
		add_counted(splits, block, (struct amounts){.of[MEASURE_WORK] = instructions});
	}
	for (size_t i = 0; i < snapshot->miss_record_count; i++) {
		const struct miss_record *record = &snapshot->miss_records[i];
		struct amounts amounts = {0};
		for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++)
			for (int direction = 0; direction < DIRECTION_COUNT; direction++)
				amounts.of[level] += (double)record->misses.lines[level][direction];
		add_counted(splits, record->key.item, amounts);
	}
}

static int by_path(const void *left, const void *right)
{
	const struct amounts *a = left, *b = right;
	return (a->path > b->path) - (a->path < b->path);
}

static void merge_paths(struct pool *pool)
{
	qsort(pool->paths, pool->count, sizeof(*pool->paths), by_path);
	size_t last = 0;
	for (size_t i = 1; i < pool->count; i++) {
		if (pool->paths[i].path == pool->paths[last].path)
			add_amounts(&pool->paths[last], &pool->paths[i]);
		else
			pool->paths[++last] = pool->paths[i];
	}
	pool->count = last + 1;
}

// The models of L1 and L2 run so seldom that a loop's callers may have only a few samples in them, or none.
// Those give a rate of misses, which then holds for all of the caller's work. A caller without one gets the
// mean rate, but no more for each second than the others have.
static void extend_near_misses(struct pool *pool, enum level level)
{
	double mean_rate = pool->sampled.of[level] / pool->sampled.near_work, misses = 0, seconds = 0;
	struct amounts *end = pool->paths + pool->count;
	for (struct amounts *path = pool->paths; path < end; path++) {
		if (path->near_work > 0) {
			misses += path->of[level] *= path->of[MEASURE_WORK] / path->near_work;
			seconds += path->of[MEASURE_TIME];
		}
	}
	pool->sampled.of[level] = 0;
	for (struct amounts *path = pool->paths; path < end; path++) {
		if (!(path->near_work > 0))
			path->of[level] = fmin(mean_rate * path->of[MEASURE_WORK],
					       misses * path->of[MEASURE_TIME] / seconds);
		pool->sampled.of[level] += path->of[level];
	}
}

static void complete_pool(struct pool *pool)
{
	merge_paths(pool);
	for (enum level level = LEVEL_L2; level < LEVEL_DRAM && pool->sampled.near_work > 0; level++)
		extend_near_misses(pool, level);
}

struct splits splits_find(const struct snapshot *snapshot, const struct code_place places[],
			  const struct samples *samples, const struct path_numbers *numbers)
{
	struct splits splits = {.places = places, .block_count = snapshot->block_count};
	for (uint32_t block = 0; block < snapshot->block_count; block++)
		if (pool_index(&splits, block, SCOPE_FUNCTION) >= splits.pool_count)
			splits.pool_count = pool_index(&splits, block, SCOPE_FUNCTION) + 1;
	splits.pools = xcalloc(splits.pool_count, sizeof(struct pool *));
	add_all_sampled(&splits, snapshot, samples, numbers);
	add_all_counted(&splits, snapshot);
	for (size_t i = 0; i < splits.pool_count; i++)
		if (splits.pools[i])
			complete_pool(splits.pools[i]);
	return splits;
}

// NO_BLOCK has no pool, so no split is NO_SPLIT.
static uint32_t split_if_sampled(const struct splits *splits, size_t index, enum measure measure,
				 double least_share)
{
	const struct pool *pool = splits->pools[index];
	bool is_enough = pool && pool->sampled.of[measure] > least_share * fmax(pool->counted.of[measure], 0);
	return is_enough ? index * MEASURE_COUNT + measure : NO_SPLIT;
}

uint32_t splits_choose(const struct splits *splits, uint32_t block, enum measure measure)
{
	size_t function = pool_index(splits, block, SCOPE_FUNCTION);
	uint32_t split = split_if_sampled(splits, block, measure, least_sampled_share);
	// A block that has only ever worked for one path has missed for no other.
	if (!split && splits->pools[block] && splits->pools[block]->count == 1)
		split = split_if_sampled(splits, block, MEASURE_WORK, least_sampled_share);
	split = split ?: split_if_sampled(splits, function, measure, least_sampled_share);
	split = split ?: split_if_sampled(splits, function, MEASURE_TIME, 0);
	split = split ?: split_if_sampled(splits, block, MEASURE_WORK, 0);
	return split ?: split_if_sampled(splits, function, MEASURE_WORK, 0);
}

// Systematic sampling: the shares are laid end to end, and each path gets 1 / `most` for each of `most`
// evenly spaced points that falls on it. With `most` at 4, shares of 0.7, 0.1 and 0.2 become 0.75, 0 and
// 0.25.
static size_t thin_out(struct path_share *shares, size_t count, size_t most)
{
	size_t kept = 0;
	double end = 0, points_before = 0;
	for (size_t i = 0; i < count; i++) {
		end += shares[i].share;
		double points = round(end * (double)most);
		if (points > points_before)
			shares[kept++] =
				(struct path_share){shares[i].path, (points - points_before) / (double)most};
		points_before = points;
	}
	return kept;
}

size_t split_shares(const struct splits *splits, uint32_t split, size_t most, struct path_share **shares)
{
	const struct pool *pool = splits->pools[split / MEASURE_COUNT];
	enum measure measure = split % MEASURE_COUNT;
	*shares = xcalloc(pool ? pool->count : 1, sizeof(**shares));
	if (!pool) {
		**shares = (struct path_share){NO_PATH, 1};
		return 1;
	}
	size_t count = 0;
	for (const struct amounts *amounts = pool->paths; amounts < pool->paths + pool->count; amounts++)
		if (amounts->of[measure] > 0)
			(*shares)[count++] = (struct path_share){
				amounts->path, amounts->of[measure] / pool->sampled.of[measure]};
	return count > most ? thin_out(*shares, count, most) : count;
}

double split_doubt(const struct splits *splits, uint32_t split)
{
	const struct pool *pool = splits->pools[split / MEASURE_COUNT];
	if (!pool || split % MEASURE_COUNT != MEASURE_WORK)
		return 1;
	// What was counted after the last sample may have been any path's.
	double sampled = pool->sampled.of[MEASURE_WORK],
	       unsampled = fmax(pool->counted.of[MEASURE_WORK] - sampled, 0);
	return fmin(hypot(sqrt(pool->work_variance), unsampled) / sampled, 1);
}

void splits_release(struct splits *splits)
{
	for (size_t i = 0; i < splits->pool_count; i++) {
		free(splits->pools[i] ? splits->pools[i]->paths : NULL);
		free(splits->pools[i]);
	}
	free(splits->pools);
}

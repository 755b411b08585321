#include "instrument/rows.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/seldom.h"
#include "instrument/splits.h"
#include "util/util.h"

// A row is split among at most LEAST_PATHS call paths, plus PATHS_FOR_ALL times its share of the process's
// work or traffic.
enum { LEAST_PATHS = 8, PATHS_FOR_ALL = 4000 };
// A row with a smaller share than this, and no flops, goes to a single path.
static const double least_split_weight = 1e-4;

struct row_source {
	struct recording *recording;
	// Figures are added up here first, with a split in place of each path, and are then divided.
	struct recording undivided;
	struct splits splits;
	const struct snapshot *snapshot;
	const struct code_place *places;
	uint32_t *contexts; // the table's numbers, by the process's
	bool *is_seldom;    // by block
	// Each block's latest row. Most blocks have only one.
	struct row **rows;
};

static uint32_t *add_contexts(struct recording *recording, const struct snapshot *snapshot)
{
	uint32_t *numbers = xcalloc(snapshot->context_count, sizeof(*numbers));
	recording_root_context(recording);
	for (size_t i = 0; i < snapshot->context_count; i++) {
		const struct context_record *record = &snapshot->contexts[i];
		if (i != ROOT_CONTEXT && record->key.context < i)
			numbers[i] =
				recording_context(recording, numbers[record->key.context], record->key.item);
		for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
			recording->contexts[numbers[i]].cpu_seconds[activity] +=
				1e-9 * (double)record->cpu_ns[activity];
	}
	return numbers;
}

// A block counts as translated in the first context that it is met in.
static struct row *row_of(struct row_source *source, uint32_t block, uint32_t own_context,
			  enum measure measure)
{
	uint32_t context =
		source->contexts[own_context < source->snapshot->context_count ? own_context : ROOT_CONTEXT];
	if (block >= source->snapshot->block_count)
		block = NO_BLOCK;
	struct row *latest = source->rows[block];
	uint32_t split = splits_choose(&source->splits, block, measure);
	if (latest && latest->key.context == context && latest->key.path == split)
		return latest;
	struct code_place place = source->places[block];
	struct row *row = recording_row(&source->undivided,
					(struct row_key){context, place.function, place.loop, split});
	row->latch = row->latch ? row->latch : place.latch;
	row->blocks += !latest;
	return source->rows[block] = row;
}

static double *sum_of_kind(struct work *work, int kind)
{
	return kind < FLOP_KINDS ? &work->flops[kind] : &work->int_ops[(kind - FLOP_KINDS) % INTEGER_KINDS];
}

// Runs are negative where they take back the rest of an interrupted block.
static void add_runs(struct row *row, const struct block_record *block, double runs, enum version version,
		     enum coverage coverage)
{
	const struct block_work *work = &block->work;
	for (int term = 0; term < FLOP_TERMS && work->flops[term]; term++)
		*sum_of_kind(&row->work, work->flop_kinds[term]) += work->flops[term] * runs;
	row->work.loaded += work->loaded * runs;
	row->work.stored += work->stored * runs;
	row->work.nontemporal += work->nontemporal * runs;
	row->versions[version].instructions += block->instructions * runs;
	row->exposure[coverage] += (block->instructions + work->loaded + work->stored) * runs;
}

static void add_count(struct row_source *source, struct record_key key, int64_t count)
{
	const struct snapshot *snapshot = source->snapshot;
	const struct counter_record *counter = &snapshot->counters[key.item];
	if (!count || counter->block >= snapshot->block_count)
		return;
	struct row *last = row_of(source, counter->block, key.context, MEASURE_WORK);
	last->versions[counter->version].inserted += (double)count * counter->inserted;
	last->versions[counter->version].tight_iterations += (double)count * counter->is_tight;
	// What was inserted is known only for the whole way through a superblock.
	struct seldom_sums ignored = {0}, *seldom = source->is_seldom[counter->block]
							    ? &last->seldom[counter->version]
							    : &ignored;
	seldom->inserted += (double)count * counter->inserted;
	seldom->translated_bytes += (double)count * counter->code_bytes;
	for (; !counter->is_overhead && counter->block < snapshot->block_count; counter--) {
		struct row *row = row_of(source, counter->block, key.context, MEASURE_WORK);
		const struct block_record *block = &snapshot->blocks[counter->block];
		add_runs(row, block, (double)count, counter->version, key.coverage % COVERAGE_COUNT);
		seldom->instructions += (double)count * block->instructions;
		seldom->code_bytes += (double)count * block->length;
		row->spinning_instructions +=
			(double)count * block->instructions * source->places[counter->block].spinning_share;
		if (!counter->includes_previous || counter == snapshot->counters)
			break;
	}
}

static void add_counts(struct row_source *source)
{
	const struct snapshot *snapshot = source->snapshot;
	uint64_t *claimed = xcalloc(snapshot->counter_count, sizeof(*claimed));
	for (size_t i = 0; i < snapshot->count_record_count; i++) {
		const struct count_record *record = &snapshot->count_records[i];
		if (record->key.item >= snapshot->counter_count)
			continue;
		claimed[record->key.item] += record->count;
		add_count(source, record->key, record->count);
	}
	for (uint32_t counter = 0; counter < snapshot->counter_count; counter++)
		add_count(source, (struct record_key){.item = counter},
			  (int64_t)(snapshot->counts[counter] - claimed[counter]));
	free(claimed);
}

static void add_misses(struct row_source *source, const struct miss_record *record)
{
	struct row *row = NULL;
	for (int level = LEVEL_L2; level < LEVEL_COUNT; level++) {
		row = row_of(source, record->key.item, record->key.context, level);
		for (int direction = 0; direction < DIRECTION_COUNT; direction++)
			row->lines[level][direction] += (double)record->misses.lines[level][direction];
	}
	for (int direction = 0; direction < DIRECTION_COUNT; direction++)
		row->marginal_lines[direction] += (double)record->misses.marginal[direction];
	row->unwritten_lines += (double)record->misses.unwritten;
}

static void add_samples(struct row_source *source, const struct block_samples *samples, uint32_t path)
{
	struct row *row = row_of(source, samples->block, samples->context, MEASURE_TIME);
	if (path != NO_PATH)
		row = recording_row_for_path(source->recording, row, path);
	bool is_seldom = samples->block < source->snapshot->block_count && source->is_seldom[samples->block];
	for (int version = 0; version < VERSION_COUNT; version++) {
		version_sums_add(&row->versions[version], &samples->versions[version]);
		row->seldom[version].thread_seconds += is_seldom * samples->versions[version].thread_seconds;
	}
	pace_sums_add(&row->paces, &samples->paces);
	kernel_sums_add(&row->kernel, &samples->kernel);
}

// How much a row matters. The misses that LEVEL_L2 and the levels below it served have the numbers of those
// levels.
enum size { SIZE_INSTRUCTIONS = LEVEL_L1, SIZE_FLOPS = LEVEL_COUNT, SIZE_COUNT };

static double size_of(const struct row *row, enum size size)
{
	if (size == SIZE_INSTRUCTIONS)
		return row->versions[VERSION_FAST].instructions + row->versions[VERSION_TRACED].instructions;
	return size == SIZE_FLOPS ? work_flops(&row->work)
				  : row->lines[size][DIRECTION_READ] + row->lines[size][DIRECTION_WRITTEN];
}

static void divide_row(struct row_source *source, struct row *row, const double sizes[SIZE_COUNT])
{
	double weight = 0;
	for (enum size size = 0; size < SIZE_COUNT; size++)
		weight = fmax(weight, fmin(size_of(row, size) / sizes[size], 1) * (sizes[size] > 0));
	row->flop_doubt = fabs(work_flops(&row->work)) * split_doubt(&source->splits, row->key.path);
	struct path_share *shares;
	size_t most = (work_flops(&row->work) != 0 || weight > least_split_weight ? LEAST_PATHS : 1) +
		      (size_t)(weight * PATHS_FOR_ALL);
	size_t count = split_shares(&source->splits, row->key.path, most, &shares);
	for (size_t i = 0; i < count; i++)
		row_add_share(recording_row_for_path(source->recording, row, shares[i].path), row,
			      shares[i].share);
	free(shares);
}

static void divide_rows(struct row_source *source)
{
	const struct recording *undivided = &source->undivided;
	double sizes[SIZE_COUNT] = {0};
	for (size_t i = 0; i < undivided->row_count; i++)
		for (enum size size = 0; size < SIZE_COUNT; size++)
			sizes[size] += size_of(undivided->rows[i], size);
	for (size_t i = 0; i < undivided->row_count; i++)
		divide_row(source, undivided->rows[i], sizes);
}

void rows_add_process(struct recording *recording, const struct snapshot *snapshot,
		      const struct code_place places[], const struct samples *samples,
		      const struct path_numbers *paths)
{
	struct row_source source = {.recording = recording,
				    .splits = splits_find(snapshot, places, samples, paths),
				    .snapshot = snapshot,
				    .places = places,
				    .contexts = add_contexts(recording, snapshot),
				    .is_seldom = seldom_blocks_find(snapshot),
				    .rows = xcalloc(snapshot->block_count, sizeof(struct row *))};
	add_counts(&source);
	for (size_t i = 0; i < snapshot->miss_record_count; i++)
		add_misses(&source, &snapshot->miss_records[i]);
	for (size_t i = 0; i < samples->count; i++)
		add_samples(&source, samples->items[i], path_number(paths, samples->items[i]->path));
	divide_rows(&source);
	recording_release(&source.undivided);
	splits_release(&source.splits);
	free(source.rows);
	free(source.is_seldom);
	free(source.contexts);
}

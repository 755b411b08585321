#include "instrument/snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/util.h"

// Unlike a mapping, a read does not fill the file's holes.
void *slot_read(const struct session_file *file, uint32_t slot, uint64_t offset, size_t count, size_t size)
{
	void *array = xcalloc_aligned(LINE_BYTES, count * size); // as in the session file
	if (pread(file->fd, array, count * size, (off_t)(slot * SLOT_BYTES + offset)) < 0)
		memset(array, 0, count * size);
	return array;
}

double block_work_flops(const struct block_work *work)
{
	double flops = 0;
	for (int term = 0; term < FLOP_TERMS; term++)
		if (work->flop_kinds[term] < FLOP_KINDS)
			flops += work->flops[term];
	return flops;
}

// The flops that one count of each counter stands for.
static double *flops_by_counter(const struct snapshot *snapshot)
{
	double *flops = xcalloc(snapshot->counter_count, sizeof(*flops));
	for (size_t i = 1; i < snapshot->counter_count; i++) {
		struct counter_record counter = snapshot->counters[i];
		flops[i] = counter.includes_previous ? flops[i - 1] : 0;
		if (counter.block < snapshot->block_count && !counter.is_overhead)
			flops[i] += block_work_flops(&snapshot->blocks[counter.block].work);
	}
	return flops;
}

// Returns the counts of all threads together.
static int64_t *read_counts(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	int64_t *sums = xcalloc(snapshot->counter_count, sizeof(*sums));
	double *flops = flops_by_counter(snapshot);
	snapshot->thread_flops = xcalloc(snapshot->thread_count, sizeof(double));
	for (size_t thread = 0; thread < snapshot->thread_count; thread++) {
		int64_t *counts = slot_read(file, slot, THREADS_OFFSET + thread * THREAD_COUNTER_BYTES,
					    snapshot->counter_count, sizeof(*counts));
		for (size_t i = 0; i < snapshot->counter_count; i++) {
			if (!counts[i])
				continue;
			sums[i] += counts[i];
			snapshot->thread_flops[thread] += (double)counts[i] * flops[i];
		}
		free(counts);
	}
	free(flops);
	return sums;
}

static void count_runs(struct snapshot *snapshot)
{
	snapshot->runs = xcalloc(snapshot->block_count, sizeof(*snapshot->runs));
	snapshot->has_counts = xcalloc(snapshot->block_count, sizeof(*snapshot->has_counts));
	int64_t from_later = 0;
	for (size_t i = snapshot->counter_count; i-- > 0;) {
		struct counter_record counter = snapshot->counters[i];
		int64_t count = snapshot->counts[i] + from_later;
		if (counter.block < snapshot->block_count && !counter.is_overhead) {
			snapshot->runs[counter.block] += count;
			snapshot->has_counts[counter.block] |= count != 0;
		}
		from_later = counter.includes_previous ? count : 0;
	}
}

size_t records_in_use(const struct session_file *file, uint32_t slot, size_t index_offset, size_t limit)
{
	uint32_t *last_used = slot_read(file, slot, index_offset + offsetof(struct record_index, last_used),
					1, sizeof(*last_used));
	size_t count = at_most(*last_used + 1ul, limit);
	free(last_used);
	return count;
}

static void read_keyed_records(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	snapshot->count_record_count =
		records_in_use(file, slot, offsetof(struct process_data, count_index), MAX_COUNT_RECORDS);
	snapshot->miss_record_count =
		records_in_use(file, slot, offsetof(struct process_data, miss_index), MAX_MISS_RECORDS);
	snapshot->context_count =
		records_in_use(file, slot, offsetof(struct process_data, context_index), MAX_CONTEXTS);
	snapshot->count_records = READ_LIST(counts, snapshot->count_record_count);
	snapshot->miss_records = READ_LIST(misses, snapshot->miss_record_count);
	snapshot->contexts = READ_LIST(contexts, snapshot->context_count);
}

static void read_call_paths(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	snapshot->weight_count =
		records_in_use(file, slot, offsetof(struct process_data, weight_index), MAX_WEIGHT_RECORDS);
	snapshot->weights = READ_LIST(weights, snapshot->weight_count);
	snapshot->path_count =
		records_in_use(file, slot, offsetof(struct process_data, path_index), MAX_PATHS);
	snapshot->paths = READ_LIST(call_paths, snapshot->path_count);
	snapshot->call_count = at_most(record->call_count + 1ul, MAX_CALLS);
	snapshot->calls = READ_LIST(calls, snapshot->call_count);
	snapshot->script_line_count = at_most(record->script_line_count + 1ul, MAX_SCRIPT_LINES);
	snapshot->script_lines = READ_LIST(script_lines, snapshot->script_line_count);
	snapshot->script_text_bytes = at_most(record->script_text_bytes + 1ul, SCRIPT_TEXT_BYTES);
	snapshot->script_text = READ_LIST(script_text, snapshot->script_text_bytes);
	snapshot->script_text[snapshot->script_text_bytes - 1] = '\0';
}

static void read_inherited_blocks(struct snapshot *snapshot, const struct session_file *file,
				  const struct process_record *record)
{
	size_t bytes = at_most(record->inherited_bytes, snapshot->block_count * sizeof(*snapshot->blocks));
	if (pread(file->fd, snapshot->blocks, bytes,
		  (off_t)(record->ancestor_slot % MAX_PROCESSES * SLOT_BYTES)) < 0)
		memset(snapshot->blocks, 0, bytes);
}

// The process may still be running, so each list is read before those that it names.
void snapshot_take(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	read_keyed_records(snapshot, file, slot);
	read_call_paths(snapshot, file, slot);
	snapshot->counter_count =
		at_most(__atomic_load_n(&record->counter_count, __ATOMIC_ACQUIRE), MAX_COUNTERS);
	snapshot->block_count = at_most(record->block_count ? record->block_count : NO_BLOCK + 1, MAX_BLOCKS);
	snapshot->thread_count = at_most(record->thread_count, MAX_THREADS);
	snapshot->blocks = READ_LIST(blocks, snapshot->block_count);
	read_inherited_blocks(snapshot, file, record);
	snapshot->counters = READ_LIST(counters, snapshot->counter_count);
	snapshot->threads = READ_LIST(threads, snapshot->thread_count);
	snapshot->counts = read_counts(snapshot, file, slot);
	count_runs(snapshot);
}

void snapshot_release(struct snapshot *snapshot)
{
	free(snapshot->blocks);
	free(snapshot->counters);
	free(snapshot->threads);
	free(snapshot->contexts);
	free(snapshot->count_records);
	free(snapshot->miss_records);
	free(snapshot->weights);
	free(snapshot->paths);
	free(snapshot->calls);
	free(snapshot->script_lines);
	free(snapshot->script_text);
	free(snapshot->counts);
	free(snapshot->runs);
	free(snapshot->has_counts);
	free(snapshot->thread_flops);
}

#include "instrument/snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

// Adds up the counts of all threads. With `flops`, it also finds each thread's flops.
static void read_counts(struct snapshot *snapshot, const struct session_file *file, uint32_t slot,
			const double flops[])
{
	snapshot->counts = xcalloc(snapshot->counter_count, sizeof(*snapshot->counts));
	snapshot->thread_flops = xcalloc(snapshot->thread_count, sizeof(double));
	for (size_t thread = 0; thread < snapshot->thread_count; thread++) {
		int64_t *counts = slot_read(file, slot, THREADS_OFFSET + thread * THREAD_COUNTER_BYTES,
					    snapshot->counter_count, sizeof(*counts));
		for (size_t i = 0; i < snapshot->counter_count; i++) {
			if (!counts[i])
				continue;
			snapshot->counts[i] += counts[i];
			if (flops)
				snapshot->thread_flops[thread] += (double)counts[i] * flops[i];
		}
		free(counts);
	}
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

static void read_misses(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	snapshot->miss_record_count =
		records_in_use(file, slot, offsetof(struct process_data, miss_index), MAX_MISS_RECORDS);
	snapshot->miss_records = READ_LIST(misses, snapshot->miss_record_count);
}

static void read_keyed_records(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	snapshot->count_record_count =
		records_in_use(file, slot, offsetof(struct process_data, count_index), MAX_COUNT_RECORDS);
	snapshot->count_records = READ_LIST(counts, snapshot->count_record_count);
	read_misses(snapshot, file, slot);
	snapshot->context_count =
		records_in_use(file, slot, offsetof(struct process_data, context_index), MAX_CONTEXTS);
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

// `place` is NULL for anywhere.
static void *map_slot(void *place, const struct session_file *file, uint32_t slot, size_t bytes)
{
	void *mapped = mmap(place, bytes, PROT_READ, MAP_SHARED | (place ? MAP_FIXED : 0), file->fd,
			    (off_t)(slot * SLOT_BYTES));
	if (mapped != MAP_FAILED)
		return mapped;
	print_error("cannot map the records of the program's code: %m; raise ulimit -v");
	exit(EXIT_RLPROF_ERROR);
}

// Block records are the largest list and never change, so they are not copied.
static void map_blocks(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	snapshot->block_count = at_most(record->block_count ? record->block_count : NO_BLOCK + 1, MAX_BLOCKS);
	size_t bytes = snapshot->block_count * sizeof(*snapshot->blocks);
	size_t inherited_bytes = at_most(record->inherited_bytes, bytes);
	void *blocks = map_slot(NULL, file, slot, bytes);
	if (inherited_bytes)
		map_slot(blocks, file, record->ancestor_slot % MAX_PROCESSES, inherited_bytes);
	snapshot->blocks = blocks;
}

static void read_code(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	snapshot->counter_count =
		at_most(__atomic_load_n(&record->counter_count, __ATOMIC_ACQUIRE), MAX_COUNTERS);
	snapshot->counters = READ_LIST(counters, snapshot->counter_count);
	map_blocks(snapshot, file, slot);
	snapshot->thread_count = at_most(record->thread_count, MAX_THREADS);
}

// The process may still be running, so each list is read before those that it names.
void snapshot_take(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	read_keyed_records(snapshot, file, slot);
	read_call_paths(snapshot, file, slot);
	read_code(snapshot, file, slot);
	snapshot->threads = READ_LIST(threads, snapshot->thread_count);
	double *flops = flops_by_counter(snapshot);
	read_counts(snapshot, file, slot, flops);
	free(flops);
	count_runs(snapshot);
}

void snapshot_take_counts(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	*snapshot = (struct snapshot){0};
	read_misses(snapshot, file, slot);
	read_code(snapshot, file, slot);
	read_counts(snapshot, file, slot, NULL);
}

void snapshot_release(struct snapshot *snapshot)
{
	munmap((void *)snapshot->blocks, snapshot->block_count * sizeof(*snapshot->blocks));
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

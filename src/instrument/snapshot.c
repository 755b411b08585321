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

// The flops that one count of each counter stands for.
static double *flops_by_counter(const struct snapshot *snapshot)
{
	double *flops = xcalloc(snapshot->counter_count, sizeof(*flops));
	for (size_t i = 1; i < snapshot->counter_count; i++) {
		struct counter_record counter = snapshot->counters[i];
		flops[i] = counter.includes_previous ? flops[i - 1] : 0;
		for (int term = 0; term < FLOP_TERMS && counter.block < snapshot->block_count; term++)
			flops[i] += snapshot->blocks[counter.block].tally.flops[term];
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

static struct block_runs *count_runs(const struct snapshot *snapshot, const int64_t *counts)
{
	struct block_runs *runs = xcalloc(snapshot->block_count, sizeof(*runs));
	int64_t from_later = 0;
	for (size_t i = snapshot->counter_count; i-- > 0;) {
		struct counter_record counter = snapshot->counters[i];
		int64_t count = counts[i] + from_later;
		if (counter.block < snapshot->block_count) {
			runs[counter.block].by_version[counter.version] += count;
			runs[counter.block].inserted[counter.version] += (double)counts[i] * counter.inserted;
		}
		from_later = counter.includes_previous ? count : 0;
	}
	return runs;
}

void snapshot_take(struct snapshot *snapshot, const struct session_file *file, uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	// Counters first: they name only blocks that were there before them.
	snapshot->counter_count =
		at_most(__atomic_load_n(&record->counter_count, __ATOMIC_ACQUIRE), MAX_COUNTERS);
	snapshot->block_count = at_most(record->block_count, MAX_BLOCKS);
	snapshot->statistics_count = at_most(record->statistics_count + 1ul, MAX_STATISTICS);
	snapshot->thread_count = at_most(record->thread_count, MAX_THREADS);
	snapshot->blocks = slot_read(file, slot, offsetof(struct process_data, blocks), snapshot->block_count,
				     sizeof(struct block_record));
	snapshot->counters = slot_read(file, slot, offsetof(struct process_data, counters),
				       snapshot->counter_count, sizeof(struct counter_record));
	snapshot->statistics = slot_read(file, slot, offsetof(struct process_data, statistics),
					 snapshot->statistics_count, sizeof(struct block_statistics));
	for (size_t i = 0; i < snapshot->statistics_count; i++)
		statistics_weigh(&snapshot->statistics[i], file->session->window_weights);
	snapshot->threads = slot_read(file, slot, offsetof(struct process_data, threads),
				      snapshot->thread_count, sizeof(struct thread_record));
	int64_t *counts = read_counts(snapshot, file, slot);
	snapshot->runs = count_runs(snapshot, counts);
	free(counts);
}

void snapshot_release(struct snapshot *snapshot)
{
	free(snapshot->blocks);
	free(snapshot->counters);
	free(snapshot->statistics);
	free(snapshot->threads);
	free(snapshot->runs);
	free(snapshot->thread_flops);
}

void snapshot_add_block(struct work *work, const struct snapshot *snapshot, uint32_t id)
{
	const struct block_record *block = &snapshot->blocks[id];
	bool has_statistics = block->statistics && block->statistics < snapshot->statistics_count;
	work_add_block(work, block, &snapshot->runs[id],
		       has_statistics ? &snapshot->statistics[block->statistics] : NULL);
}

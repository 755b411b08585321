#include "instrument/harvest.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/util.h"

// A wild store of the program's can reach the session file, so every count and index is checked.
struct snapshot {
	size_t block_count, counter_count, statistics_count;
	struct block_record *blocks;
	struct counter_record *counters;
	struct block_statistics *statistics;
	int64_t *counts; // by counter, over all threads
};

static size_t at_most(size_t value, size_t limit)
{
	return value < limit ? value : limit;
}

// Unlike a mapping, a read does not fill the file's holes.
static void *read_array(int fd, uint64_t offset, size_t count, size_t size)
{
	void *array = xcalloc(count, size);
	if (pread(fd, array, count * size, (off_t)offset) < 0)
		memset(array, 0, count * size);
	return array;
}

static void add_thread_counts(struct snapshot *snapshot, int fd, uint64_t offset)
{
	int64_t *counts = read_array(fd, offset, snapshot->counter_count, sizeof(*counts));
	for (size_t i = 0; i < snapshot->counter_count; i++)
		snapshot->counts[i] += counts[i];
	free(counts);
}

static void take_snapshot(struct snapshot *snapshot, int fd, uint64_t start,
			  const struct process_record *record)
{
	// Counters first: they name only blocks that were there before them.
	snapshot->counter_count =
		at_most(__atomic_load_n(&record->counter_count, __ATOMIC_ACQUIRE), MAX_COUNTERS);
	snapshot->block_count = at_most(record->block_count, MAX_BLOCKS);
	snapshot->statistics_count = at_most(record->statistics_count + 1ul, MAX_STATISTICS);
	snapshot->blocks = read_array(fd, start + offsetof(struct process_data, blocks),
				      snapshot->block_count, sizeof(struct block_record));
	snapshot->counters = read_array(fd, start + offsetof(struct process_data, counters),
					snapshot->counter_count, sizeof(struct counter_record));
	snapshot->statistics = read_array(fd, start + offsetof(struct process_data, statistics),
					  snapshot->statistics_count, sizeof(struct block_statistics));
	snapshot->counts = xcalloc(snapshot->counter_count, sizeof(int64_t));
	for (size_t thread = 0; thread < at_most(record->thread_count, MAX_THREADS); thread++)
		add_thread_counts(snapshot, fd, start + THREADS_OFFSET + thread * THREAD_COUNTER_BYTES);
}

static void release_snapshot(struct snapshot *snapshot)
{
	free(snapshot->blocks);
	free(snapshot->counters);
	free(snapshot->statistics);
	free(snapshot->counts);
}

static struct block_runs *count_runs(const struct snapshot *snapshot)
{
	struct block_runs *runs = xcalloc(snapshot->block_count, sizeof(*runs));
	int64_t from_later = 0;
	for (size_t i = snapshot->counter_count; i-- > 0;) {
		struct counter_record counter = snapshot->counters[i];
		int64_t count = snapshot->counts[i] + from_later;
		if (counter.block < snapshot->block_count) {
			runs[counter.block].by_version[counter.version] += count;
			runs[counter.block].inserted[counter.version] +=
				(double)snapshot->counts[i] * counter.inserted;
		}
		from_later = counter.includes_previous ? count : 0;
	}
	return runs;
}

static void add_snapshot(struct harvest *harvest, const struct snapshot *snapshot)
{
	struct block_runs *runs = count_runs(snapshot);
	for (size_t id = 0; id < snapshot->block_count; id++) {
		const struct block_record *block = &snapshot->blocks[id];
		bool has_statistics = block->statistics && block->statistics < snapshot->statistics_count;
		work_add_block(&harvest->total, block, &runs[id],
			       has_statistics ? &snapshot->statistics[block->statistics] : NULL);
	}
	free(runs);
}

static void harvest_slot(struct harvest *harvest, const struct session_file *file, uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	struct snapshot snapshot;
	take_snapshot(&snapshot, file->fd, slot * SLOT_BYTES, record);
	for (size_t i = 0; i < snapshot.statistics_count; i++)
		statistics_weigh(&snapshot.statistics[i], file->session->window_weights);
	add_snapshot(harvest, &snapshot);
	release_snapshot(&snapshot);
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		harvest->cpu_seconds[activity] += 1e-9 * (double)record->cpu_ns[activity];
	harvest->own_bytes += (double)record->own_bytes;
	harvest->largest_own_bytes = fmax(harvest->largest_own_bytes, (double)record->own_bytes);
}

static bool has_ended(const struct process_record *record)
{
	// The pid first: a process that is gone by then cannot change its state any more.
	int pid = __atomic_load_n(&record->pid, __ATOMIC_ACQUIRE);
	return record->state == SLOT_ENDED || (pid > 0 && kill(pid, 0) < 0 && errno == ESRCH);
}

void harvest_ended(struct harvest *harvest, const struct session_file *file)
{
	struct session *session = file->session;
	for (uint32_t slot = 1; slot < at_most(session->slots_used, MAX_PROCESSES); slot++) {
		struct process_record *record = &session->processes[slot];
		if (record->state == SLOT_FREE || !has_ended(record))
			continue;
		harvest_slot(harvest, file, slot);
		fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(slot * SLOT_BYTES),
			  SLOT_BYTES);
		*record = (struct process_record){.state = SLOT_ENDED};
		__atomic_store_n(&record->state, SLOT_FREE, __ATOMIC_RELEASE);
	}
}

// A zombie has no executable.
static bool is_running(const struct process_record *record)
{
	char link[32], target[1];
	snprintf(link, sizeof(link), "/proc/%d/exe", record->pid);
	return record->pid > 0 && !has_ended(record) &&
	       (readlink(link, target, sizeof(target)) >= 0 || errno != ENOENT);
}

void harvest_all(struct harvest *harvest, const struct session_file *file)
{
	for (uint32_t slot = 1; slot < at_most(file->session->slots_used, MAX_PROCESSES); slot++) {
		const struct process_record *record = &file->session->processes[slot];
		if (record->state == SLOT_FREE)
			continue;
		harvest_slot(harvest, file, slot);
		if (is_running(record) && harvest->survivor_count++ < MAX_NAMED_SURVIVORS)
			snprintf(harvest->survivors[harvest->survivor_count - 1], NAME_BYTES, "%.*s",
				 NAME_BYTES - 1, record->name);
	}
}

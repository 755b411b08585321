// A private copy of one process's counts. A wild store of the program's can reach the session file, so every
// count and index from it is checked.
#pragma once

#include "instrument/session.h"
#include "instrument/work.h"

struct snapshot {
	size_t block_count, counter_count, statistics_count, thread_count;
	struct block_record *blocks;
	struct counter_record *counters;
	struct block_statistics *statistics;
	struct thread_record *threads;
	struct block_runs *runs; // by block, over all threads
	double *thread_flops;
};

void snapshot_take(struct snapshot *snapshot, const struct session_file *file, uint32_t slot);
void snapshot_release(struct snapshot *snapshot);

void snapshot_add_block(struct work *work, const struct snapshot *snapshot, uint32_t id);

// Copies part of a slot, for the caller to free.
void *slot_read(const struct session_file *file, uint32_t slot, uint64_t offset, size_t count, size_t size);

static inline size_t at_most(size_t value, size_t limit)
{
	return value < limit ? value : limit;
}

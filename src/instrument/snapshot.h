// A private copy of one process's records. A wild store of the program's can reach the session file, so every
// count and index from it is checked before use.
#pragma once

#include "instrument/session.h"

struct snapshot {
	size_t block_count, counter_count, thread_count;
	size_t context_count, count_record_count, miss_record_count;
	size_t weight_count, path_count, call_count, script_line_count, script_text_bytes;
	const struct block_record *blocks; // mapped, not copied
	struct counter_record *counters;
	struct thread_record *threads;
	struct context_record *contexts;
	struct count_record *count_records;
	struct miss_record *miss_records;
	struct weight_record *weights;
	struct path_record *paths;
	struct call_record *calls;
	struct script_line_record *script_lines;
	char *script_text;
	int64_t *counts;  // by counter, over all threads
	int64_t *runs;    // by block, likewise
	bool *has_counts; // by block
	double *thread_flops;
};

void snapshot_take(struct snapshot *snapshot, const struct session_file *file, uint32_t slot);
// Has only `blocks`, `counters`, `counts` and `miss_records`, and is quick enough for each step of a
// timeline.
void snapshot_take_counts(struct snapshot *snapshot, const struct session_file *file, uint32_t slot);
void snapshot_release(struct snapshot *snapshot);

double block_work_flops(const struct block_work *work);

// Copies part of a slot, for the caller to free.
void *slot_read(const struct session_file *file, uint32_t slot, uint64_t offset, size_t count, size_t size);

// The same for a list in struct process_data, where `file` and `slot` are in scope.
#define READ_LIST(member, count)                                            \
	slot_read(file, slot, offsetof(struct process_data, member), count, \
		  sizeof(((struct process_data *)NULL)->member[0]))

// How many records the list with the index at this offset has.
size_t records_in_use(const struct session_file *file, uint32_t slot, size_t index_offset, size_t limit);

static inline size_t at_most(size_t value, size_t limit)
{
	return value < limit ? value : limit;
}

#include "instrument/resident_code.h"

#include <stdlib.h>

#include "util/util.h"

enum {
	// A run with more than this many caches' worth of memory will not fit anyway.
	HOPELESS_CACHES = 4,
	// Reading smaps walks the process's page tables, so it may take only this part of the time.
	COST_DIVISOR = 20,
	// A segment of a library that takes up this part of the cache, and is not executable, may be a table
	// that loops go through.
	TABLE_DIVISOR = 4,
};

// The segments of a file are mapped side by side.
static size_t segments_of_file(const struct smaps_entry entries[], size_t count)
{
	size_t length = 1;
	while (length < count && entries[0].inode && entries[length].inode == entries[0].inode)
		length++;
	return length;
}

// Pages that the program has written are data.
static uint64_t library_bytes(const struct smaps_entry segments[], size_t count, uint64_t cache_bytes)
{
	uint64_t bytes = 0;
	bool has_code = false;
	for (const struct smaps_entry *segment = segments; segment < segments + count; segment++) {
		has_code |= segment->is_executable;
		if (segment->is_executable || segment->resident_bytes < cache_bytes / TABLE_DIVISOR)
			bytes += segment->resident_bytes - segment->anonymous_bytes;
	}
	return has_code ? bytes : 0;
}

uint64_t resident_code_bytes(struct smaps smaps, uint64_t session_inode, uint64_t cache_bytes)
{
	uint64_t bytes = 0;
	for (size_t i = 0, length; i < smaps.count; i += length) {
		const struct smaps_entry *entry = &smaps.items[i];
		bool is_runtimes = entry->is_scratch || entry->inode == session_inode;
		length = is_runtimes ? 1 : segments_of_file(entry, smaps.count - i);
		bytes += is_runtimes ? entry->resident_bytes : library_bytes(entry, length, cache_bytes);
	}
	return bytes;
}

static void read_code_bytes(struct resident_code *code, const struct session *session,
			    struct process_record *record)
{
	uint64_t cache_bytes = last_cache_bytes(session), all_bytes = session->resident_bytes;
	bool could_matter = all_bytes > cache_bytes && all_bytes < HOPELESS_CACHES * cache_bytes;
	double start = monotonic_seconds();
	if (!could_matter || record->pid <= 0 || record->resident_bytes >> 20 == code->read_at_mebibytes ||
	    start < code->next_reading)
		return;
	code->read_at_mebibytes = record->resident_bytes >> 20;
	struct smaps smaps = smaps_read(record->pid);
	record->code_bytes = resident_code_bytes(smaps, session->inode, cache_bytes);
	free(smaps.items);
	code->next_reading = start + COST_DIVISOR * (monotonic_seconds() - start);
}

void resident_code_follow(struct resident_code *code, struct session *session, struct process_record *record)
{
	bool has_run = record->sample_count != code->sample_count;
	code->sample_count = record->sample_count;
	if (has_run) {
		read_code_bytes(code, session, record);
		return;
	}
	// It adds its memory again at a later tick.
	uint64_t bytes = __atomic_exchange_n(&record->resident_bytes, 0, __ATOMIC_RELAXED);
	__atomic_sub_fetch(&session->resident_bytes, bytes, __ATOMIC_RELAXED);
}

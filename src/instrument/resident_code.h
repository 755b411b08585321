// Tracing can rest while a program's data fits in the last cache (runtime/recording/residency.h). But the
// runtime knows only the size of all resident memory, and a program that links to MPI or NumPy has tens of
// megabytes of libraries in that. So rlprof tells it how much is code: the libraries', and the runtime's own.
#pragma once

#include "instrument/session.h"
#include "instrument/smaps.h"

// Starts as all zeros.
struct resident_code {
	uint64_t read_at_mebibytes; // of the process's data, at the last reading
	uint32_t sample_count;      // the process's, at the last poll
	double next_reading;
};

// Call at each poll, for a process that has not ended. One that has slept since the poll before, as the
// daemon of an MPI job does, takes no room in the cache.
void resident_code_follow(struct resident_code *code, struct session *session, struct process_record *record);

uint64_t resident_code_bytes(struct smaps smaps, uint64_t session_inode, uint64_t cache_bytes);

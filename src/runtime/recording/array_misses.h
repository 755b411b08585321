// Counts a thread's DRAM traffic by block and array. It adds up the recent pairs by itself, which spares most
// searches for the array, and most updates of the records that threads share.
#pragma once

#include "runtime/shared/session_file.h"

enum { RECENT_ARRAYS = 16 };

// Starts as all zeros.
struct array_misses {
	uint32_t added; // since the last flush
	struct recent_array {
		struct array_span span;
		uint32_t block;
		uint32_t lines[DIRECTION_COUNT];
	} recent[RECENT_ARRAYS];
};

void array_misses_count(struct array_misses *misses, uint32_t block, uintptr_t line, bool is_read,
			bool is_written);
// Adds the counts to the shared records, and forgets where the arrays were.
void array_misses_flush(struct array_misses *misses);

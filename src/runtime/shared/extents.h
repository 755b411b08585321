// Which array each address of a process belongs to. There are two lists of extents, in order of address: the
// blocks that allocators gave out and the static variables, and under those the mappings.
//
// They are skip lists, so a thread can search them without a lock while another changes them. At worst it
// then finds what was there a moment before, or nothing.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_EXTENTS = 1 << 18, EXTENT_LEVELS = 9, UNKNOWN_ARRAY = 0 };

// Each is also the number of the empty extent at the head of its list.
enum extent_list { EXTENTS_OF_BLOCKS, EXTENTS_OF_MAPPINGS, EXTENT_LIST_COUNT };

struct extent {
	uint64_t start, end;
	uint32_t next[EXTENT_LEVELS]; // 0 at the end of a list
	uint32_t next_free;
	uint32_t element_bytes; // of the small blocks that fill it; 0 if it is a single block
	uint16_t array;         // an index into process_data.arrays
	bool is_released;       // it keeps its array until the addresses are used again
};

struct extents {
	uint32_t last_used, first_free;
	struct extent items[MAX_EXTENTS];
};

// Goes along one level to the last extent that starts at or below `address`.
static inline uint32_t extents_advance(const struct extent items[], uint32_t count, uint32_t from, int level,
				       uint64_t address)
{
	for (uint64_t start = items[from].start;;) {
		uint32_t next = __atomic_load_n(&items[from].next[level], __ATOMIC_ACQUIRE);
		uint64_t next_start = next < count ? items[next].start : 0;
		if (next_start <= start || next_start > address)
			return from;
		from = next;
		start = next_start;
	}
}

// Addresses that all belong to one array.
struct array_span {
	uint64_t start, end;
	uint16_t array;
};

static inline struct array_span extents_find(const struct extent items[], uint32_t count, uint64_t address)
{
	struct array_span span = {0, UINT64_MAX, UNKNOWN_ARRAY};
	for (uint32_t list = 0; list < EXTENT_LIST_COUNT; list++) {
		uint32_t found = list;
		for (int level = EXTENT_LEVELS - 1; level >= 0; level--)
			found = extents_advance(items, count, found, level, address);
		struct extent extent = items[found];
		bool holds = extent.start <= address && address < extent.end;
		uint64_t next_start = extent.next[0] < count ? items[extent.next[0]].start : 0;
		uint64_t start = holds ? extent.start : extent.end, end = holds ? extent.end : next_start;
		if (start > span.start)
			span.start = start;
		if (end > address && end < span.end)
			span.end = end;
		if (holds) {
			span.array = extent.array;
			break;
		}
	}
	return span;
}

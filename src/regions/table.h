// The regions of a run, in memory that rlprof shares with all of the program's processes. Both backends
// use it from inside the program, so it is freestanding. It has no locks, as a holder might be killed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_REGIONS = 1024, MAX_REGION_NAME = 255, MAX_REGION_DEPTH = 64, NO_REGION = -1 };

enum region_problem {
	REGION_UNENDED = 1 << 0,
	REGION_UNBEGUN = 1 << 1,
	REGION_NAME_CUT = 1 << 2,
	REGION_TOO_DEEP = 1 << 3,
	REGION_OUT_OF_ROOM = 1 << 4,
	REGION_NO_COUNTERS = 1 << 5,
};

// How far a rising quantity, such as a clock, rose in some intervals. Each interval subtracts its first
// reading and adds its last, so the sum is negative just while one is under way. With an interval from 10 to
// 15 and another open since 20, it is 5 - 21. The extra 1 keeps it negative for a reading of 0.
typedef int64_t interval_sum;

static inline void interval_sum_begin(interval_sum *sum, uint64_t reading)
{
	__atomic_sub_fetch(sum, (int64_t)reading + 1, __ATOMIC_RELAXED);
}

static inline void interval_sum_end(interval_sum *sum, uint64_t reading)
{
	__atomic_add_fetch(sum, (int64_t)reading + 1, __ATOMIC_RELAXED);
}

static inline uint64_t interval_sum_total(interval_sum sum, uint64_t last_reading)
{
	int64_t total = sum < 0 ? sum + (int64_t)last_reading + 1 : sum;
	return total < 0 ? 0 : (uint64_t)total;
}

struct region {
	_Alignas(64) uint64_t calls;
	interval_sum open_ns; // while any thread had it open
	uint64_t depth;       // how many have it open; a backend may keep flags above the low 32 bits
	uint32_t problems;
	char name[MAX_REGION_NAME + 1];
};

struct region_table {
	bool is_used, overflowed;
	uint64_t hashes[MAX_REGIONS]; // of the names; 0 marks a free place
	struct region regions[MAX_REGIONS];
};

static inline void region_report(struct region *region, enum region_problem problem)
{
	__atomic_or_fetch(&region->problems, problem, __ATOMIC_RELAXED);
}

static inline uint64_t region_name_hash(const char *name, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325ul; // FNV-1a
	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (uint8_t)name[i]) * 0x100000001b3ul;
	return hash | 1ul << 63;
}

// Finds or adds a region, reading no more than MAX_REGION_NAME bytes. NO_REGION if the table is full.
static inline int region_find(struct region_table *table, const char *name, size_t length)
{
	size_t kept = length < MAX_REGION_NAME ? length : MAX_REGION_NAME;
	uint64_t hash = region_name_hash(name, kept);
	for (uint64_t probe = 0; probe < MAX_REGIONS; probe++) {
		int id = (int)((hash + probe * (hash >> 32 | 1)) % MAX_REGIONS);
		uint64_t found = __atomic_load_n(&table->hashes[id], __ATOMIC_RELAXED);
		if (!found)
			found = __sync_val_compare_and_swap(&table->hashes[id], 0, hash);
		if (found && found != hash)
			continue;
		if (!found) {
			table->is_used = true;
			for (size_t i = 0; i < kept; i++)
				((volatile char *)table->regions[id].name)[i] = name[i]; // not a memcpy
		}
		if (kept < length)
			region_report(&table->regions[id], REGION_NAME_CUT);
		return id;
	}
	table->overflowed = true;
	return NO_REGION;
}

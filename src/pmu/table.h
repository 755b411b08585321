// The events of one CPU, from the tables in events/. docs/adding-a-cpu.md describes the files.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "model/kinds.h"

// What an event's weighted count adds to. A level's traffic is between it and the level above.
enum quantity {
	QUANTITY_FLOPS,
	QUANTITY_FP32_INSTRUCTIONS,
	QUANTITY_DRAM_READ,
	QUANTITY_DRAM_WRITE,
	QUANTITY_DRAM, // reads and writes in one count
	QUANTITY_L2_READ,
	QUANTITY_L2_WRITE,
	QUANTITY_L3_READ,
	QUANTITY_L3_WRITE,
	QUANTITY_COUNT
};

enum role {
	ROLE_FLOPS,
	ROLE_FLOPS_BY_PRECISION,
	ROLE_FP32_INSTRUCTIONS,
	ROLE_UNCORE,
	ROLE_CORE_DRAM,
	ROLE_CACHE,
	ROLE_COUNT
};

extern const char *const quantity_names[QUANTITY_COUNT];
extern const char *const role_names[ROLE_COUNT];

struct pmu_event {
	const char *name; // with "::", a name that libpfm encodes
	bool has_config;
	uint64_t config, config1;
	const char *terms;     // fields of the PMU's format/ directory, or NULL
	unsigned event_offset; // added to the `event` term, for one channel of many
	enum quantity quantity;
	double weight;
	bool per_128_bits; // the weight grows with the SVE vector length
	int counters;      // how many of the PMU's counters it occupies
	// The arithmetic whose roof applies, or PRECISION_COUNT and WIDTH_COUNT where the event cannot tell.
	enum precision precision;
	enum width width;
};

// Events that are used together or not at all.
struct event_set {
	const char *name;
	enum role role;
	int core;        // an index into the table's cores, or -1 with ROLE_UNCORE
	const char *pmu; // with ROLE_UNCORE, a pattern for the PMUs' names
	const char *fix; // what may help when it fails, or NULL
	bool upper_bound;
	bool system_cache; // it should count misses of a cache that Linux may not list
	struct pmu_event *events;
	size_t event_count;
};

struct core_type {
	const char *name, *pmu, *note;
	int counters, counters_without_smt, watchdog_counters;
	bool dead_counters_without_smt; // the kernel offers more, which read 0 without an error
};

enum { MOST_CORE_TYPES = 4 };

struct event_table {
	const char *name; // NULL for an unknown CPU
	struct core_type cores[MOST_CORE_TYPES];
	int core_count;
	struct event_set *sets; // within a role, the better ones first
	size_t set_count;
	json_t *strings; // owns all of the text above
};

// Looks for the CPU in the files of `directory`, which may be NULL, and then in the built-in ones. Returns
// NULL, or what is wrong with a file, for the caller to free. Either way the table must be released.
char *table_load(struct event_table *table, const char *directory, const char *cpu_id);
void table_release(struct event_table *table);

bool event_set_counts(const struct event_set *set, enum quantity quantity);

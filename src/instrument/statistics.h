// What sampling saw of a block. Windows differ in length and spacing, by what they find, so each counts
// for the stretch of the run around it. That weight is known only later, so a block keeps its latest
// window apart until the next one, or rlprof, weighs it. Freestanding, and safe for threads up to a little
// noise.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The fast version of a block only counts its runs; the traced one also feeds the cache models.
enum version { VERSION_FAST, VERSION_TRACED, VERSION_COUNT };

enum direction { DIRECTION_READ, DIRECTION_WRITTEN, DIRECTION_COUNT };

// A window starts with whatever the last one left in the last-cache model. It is settled once it has replaced
// all of that, or has met all that is in steady use. Only its later stage is used, where a block ran in both.
enum stage { STAGE_EARLY, STAGE_SETTLED, STAGE_COUNT };

// DRAM traffic is filed by how far it can be believed.
enum evidence {
	EVIDENCE_EVICTING, // a miss that displaced a line
	EVIDENCE_EMPTY,    // one that did not: it happens once if the data fits, and always if not
	EVIDENCE_STALE,    // a hit on a line that the untraced time since has probably evicted
	EVIDENCE_COUNT
};

enum {
	REPLICATES = 8,        // windows are dealt into groups, whose disagreement gives the byte range
	WEIGHT_ONE = 256,      // weights are fixed-point
	WINDOW_WEIGHTS = 4096, // in a ring
};

// Entries are those of the address buffer. Lines are simulated ones.
struct line_counts {
	uint64_t entries;
	uint64_t near_entries; // that also went through the models of L1 and L2
	uint64_t settled_entries;
	uint64_t l2[DIRECTION_COUNT], l3[DIRECTION_COUNT];
	uint64_t dram[STAGE_COUNT][EVIDENCE_COUNT][DIRECTION_COUNT];
};

enum { LINE_COUNT_FIELDS = sizeof(struct line_counts) / sizeof(uint64_t) };

struct block_statistics {
	uint64_t sampled_ns[VERSION_COUNT];

	uint64_t window;
	struct line_counts latest;

	struct {
		uint64_t entries, near_entries;
		uint64_t l2[DIRECTION_COUNT], l3[DIRECTION_COUNT], dram[EVIDENCE_COUNT][DIRECTION_COUNT];
	} weighted;
	uint64_t seen_entries, seen_empty[DIRECTION_COUNT], seen_evicting;
	struct {
		uint64_t entries, dram_lines; // weighted
	} replicates[REPLICATES];
};

static inline bool block_was_traced(const struct block_statistics *statistics)
{
	return statistics->sampled_ns[VERSION_TRACED] || statistics->latest.entries ||
	       statistics->seen_entries;
}

void statistics_add(struct block_statistics *statistics, uint64_t window, const struct line_counts *from,
		    const uint32_t weights[WINDOW_WEIGHTS]);
void statistics_weigh(struct block_statistics *statistics, const uint32_t weights[WINDOW_WEIGHTS]);

// Scales what sampling saw of each block up to all of its runs. Every field is a plain sum, so any set of
// blocks can be added up: a process, a function, the whole run.
#pragma once

#include "instrument/shared.h"

struct block_time {
	double sampled[VERSION_COUNT]; // seconds spent in each version, outside the runtime
	// Where a block ran often enough in the fast version, its traced runs are priced at the fast rate.
	double repriced, repriced_sampled;
	double crowded; // of the fast seconds, those that come from overlapping fewer cache misses
	double instructions[VERSION_COUNT], inserted[VERSION_COUNT]; // without the repriced runs
	double lukewarm_inserted; // of the fast version's, those in code that seldom runs
};

// In simulated lines.
struct block_lines {
	double l2[DIRECTION_COUNT], l3[DIRECTION_COUNT];
	double dram[DIRECTION_COUNT];  // beyond doubt
	double empty[DIRECTION_COUNT]; // unless the data fits: see enum evidence
	double stale[DIRECTION_COUNT];
	double seen_empty[DIRECTION_COUNT], seen_evicting; // not scaled up
	double dram_variance;
};

struct work {
	double flops[FLOP_KINDS];
	double loaded, stored, nontemporal;
	double untraced_bytes; // core bytes of blocks that no window saw
	struct block_time time;
	struct block_lines lines;
};

struct block_runs {
	int64_t by_version[VERSION_COUNT];
	double inserted[VERSION_COUNT]; // instructions of the translator's, in runs of fragments that ended
					// here
};

// `statistics` is NULL if sampling saw nothing.
void work_add_block(struct work *work, const struct block_record *block, const struct block_runs *runs,
		    const struct block_statistics *statistics);

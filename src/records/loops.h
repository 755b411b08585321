// Finds the loops among the blocks that ran in one function.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "records/kinds.h"

enum { NO_LOOP = -1 };

struct loop_block {
	uint64_t start, end, target;
	enum block_exit exit;
	double runs;
	uint32_t id;
	uint32_t instructions; // in one run
	bool pauses;

	// loops_find() fills in these. A loop goes by the index of its first block.
	int loop;          // the innermost that holds this block, but a short loop is part of its parent
	uint64_t latch;    // in a loop's first block: the last byte of its busiest backward branch
	double trip_count; // there too: its iterations for each entry, or 0 if that is unknown
};

// The blocks are in order of `start`, and may overlap.
void loops_find(struct loop_block *blocks, size_t count);

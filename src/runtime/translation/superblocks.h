// Chooses the blocks of a path: from a block that has become hot, the way that the counts so far make likely.
#pragma once

#include "runtime/translation/blocks.h"

enum { MAX_STEPS = 64, MAX_PATH_ACCESSES = 160 };

struct path_choice {
	int step_count; // 1 to MAX_STEPS
	bool loops;     // its last block leads back to its first
	bool is_steady; // as a loop, it runs many rounds at a time
};

// Hold the lock.
struct path_choice path_choose(struct block *steps[], struct block *head, enum version version,
			       const int64_t *counters);

// Chooses the blocks of a *superblock*: a sequence with one entry and several exits. It starts at a block
// that has become hot, and follows the branches that the counts so far make likely.
#pragma once

#include "runtime/translation/blocks.h"

enum { MAX_STEPS = 64, MAX_SUPERBLOCK_ACCESSES = 160 };

struct superblock_choice {
	int step_count; // 1 to MAX_STEPS
	bool loops;     // its last block leads back to its first
	bool is_steady; // as a loop, it runs many iterations at a time
};

// Hold the lock.
struct superblock_choice superblock_choose(struct block *steps[], struct block *head, enum version version,
					   const int64_t *counters);

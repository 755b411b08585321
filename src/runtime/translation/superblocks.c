#include "runtime/translation/superblocks.h"

#include "runtime/process/thread.h"

enum { MAX_PATH_INSTRUCTIONS = 400, ROOM_FOR_COPIES = 2 << 20 };

// To record a loop's ranges costs about as much as to test one access in each of this many rounds.
enum { STEADY_ROUNDS = 8 };

struct walk {
	const int64_t *counters;
	enum version version;
	struct block **steps;
	int count, instructions, traced_accesses;
	uintptr_t returns[MAX_STEPS];
	int depth;
};

static int64_t runs_of(const struct walk *walk, const struct block *block)
{
	// Counter 0 is never used, and stands for one that the block does not have.
	return block ? walk->counters[block->counters[VERSION_FAST]] +
			       walk->counters[block->counters[VERSION_TRACED]]
		     : 0;
}

// Blocks are counted, not edges. But the block after a branch is seldom reached any other way.
static uintptr_t likely_way(const struct walk *walk, const struct block *block)
{
	if (block->was_taken != block->was_passed)
		return block->was_taken ? block_target(block) : block_end(block);
	int64_t runs = runs_of(walk, block);
	int64_t passed = runs_of(walk, block_find(block_end(block))),
		taken = runs_of(walk, block_find(block_target(block)));
	bool both_busy = 2 * passed >= runs && 2 * taken >= runs;
	if (both_busy)
		return block_target(block) == walk->steps[0]->pc ? block_target(block) : block_end(block);
	return taken > passed ? block_target(block) : block_end(block);
}

static uintptr_t likely_successor(struct walk *walk, const struct block *block)
{
	if (block->flow == FLOW_CALL || block->flow == FLOW_INDIRECT_CALL)
		walk->returns[walk->depth++] = block_end(block);
	switch (block->flow) {
	case FLOW_NEXT:
		return block_end(block);
	case FLOW_JUMP:
	case FLOW_CALL:
		return block_target(block);
	case FLOW_BRANCH:
		return likely_way(walk, block);
	case FLOW_INDIRECT_JUMP:
	case FLOW_INDIRECT_CALL:
		return block_pointer_target(block); // such as a call into a library, which keeps its target
	case FLOW_RETURN:
		return walk->depth ? walk->returns[--walk->depth] : 0;
	default:
		return 0;
	}
}

static bool is_on_path(const struct walk *walk, const struct block *block)
{
	for (int step = 0; step < walk->count; step++)
		if (walk->steps[step] == block)
			return true;
	return false;
}

// A path that runs on through another's head is faster, but is a copy. Where much code is hot, as in a
// compiler, the copies cost more time and memory than they save.
static bool ends_other_paths(const struct fragment *fragment)
{
	return fragment->kind == FRAGMENT_LOOP ||
	       (fragment->kind == FRAGMENT_PATH && code_cache_path_bytes() > ROOM_FOR_COPIES);
}

static bool may_join(const struct walk *walk, const struct block *block)
{
	// A path checks its code once, at its entry, so code that has been rewritten before stays out.
	if (block->is_volatile != walk->steps[0]->is_volatile || block->was_rewritten ||
	    walk->steps[walk->count - 1]->ends_path)
		return false;
	if (walk->version == VERSION_TRACED &&
	    walk->traced_accesses + block->traced_accesses > MAX_PATH_ACCESSES)
		return false;
	const struct fragment *fragment = block->fragments[walk->version];
	return !(fragment && ends_other_paths(fragment)) && !is_on_path(walk, block) &&
	       walk->count < MAX_STEPS &&
	       walk->instructions + block->instruction_count <= MAX_PATH_INSTRUCTIONS;
}

static bool overlaps_path(const struct walk *walk, uintptr_t start, int bytes)
{
	for (int step = 0; step < walk->count; step++)
		if (start < block_end(walk->steps[step]) && start + bytes > walk->steps[step]->pc)
			return true;
	return false;
}

// A guess from the registers as they are at the head, which in a loop are those of the round before.
static bool stores_to_path(const struct walk *walk, const struct block *block)
{
	uintptr_t address;
	int bytes = block_last_store(block, &current_thread()->cpu, &address);
	return bytes && overlaps_path(walk, address, bytes);
}

// A store that has so far written what was there already has not shown the guard that it patches code.
static void end_at_patching_store(struct walk *walk)
{
	for (int step = 0; step < walk->count; step++) {
		if (stores_to_path(walk, walk->steps[step])) {
			walk->steps[step]->ends_path = true;
			walk->count = step + 1;
			return;
		}
	}
}

static bool seldom_leaves(const struct walk *walk, const struct block *block, uintptr_t next)
{
	if (block->flow != FLOW_BRANCH || !block->was_taken || !block->was_passed)
		return true;
	uintptr_t other_way = next == block_end(block) ? block_target(block) : block_end(block);
	return STEADY_ROUNDS * runs_of(walk, block_find(other_way)) <= runs_of(walk, block);
}

// A loop of one block is taken to be, since its first stays say little about the later ones.
static bool is_steady(const struct walk *walk)
{
	for (int step = 0; step < walk->count && walk->count > 1; step++)
		if (!seldom_leaves(walk, walk->steps[step], walk->steps[(step + 1) % walk->count]->pc))
			return false;
	return true;
}

struct path_choice path_choose(struct block *steps[], struct block *head, enum version version,
			       const int64_t *counters)
{
	struct walk walk = {.counters = counters, .version = version, .steps = steps};
	struct block *block = head;
	do {
		steps[walk.count++] = block;
		walk.instructions += block->instruction_count;
		walk.traced_accesses += block->traced_accesses;
		block = block_find(likely_successor(&walk, block));
	} while (block && may_join(&walk, block));
	if (head->is_volatile)
		end_at_patching_store(&walk);
	bool loops = block == head && !head->was_rewritten && !steps[walk.count - 1]->ends_path;
	return (struct path_choice){walk.count, loops, is_steady(&walk)};
}

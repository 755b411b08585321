#include "instrument/runtime/paths.h"

#include "instrument/runtime/x86/cpu.h"
#include "instrument/runtime/x86/draft.h"

enum { MAX_PATH_INSTRUCTIONS = 400, ROOM_FOR_COPIES = 2 << 20 };

struct walk {
	const int64_t *counters;
	struct block **steps;
	int count, instructions;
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
	int64_t runs = runs_of(walk, block);
	int64_t passed = runs_of(walk, block_find(block_end(block))),
		taken = runs_of(walk, block_find(block_target(block)));
	bool both_busy = 2 * passed >= runs && 2 * taken >= runs;
	if (both_busy)
		return block_target(block) == walk->steps[0]->pc ? block_target(block) : block_end(block);
	return taken > passed ? block_target(block) : block_end(block);
}

// A branch through a fixed address is a call into a library, and keeps its target.
static uintptr_t pointer_target(const struct block *block)
{
	const struct listing *listing = block_listing(block);
	uintptr_t target = 0;
	if (listing && listing_last(listing)->shape->is_rip_relative)
		guest_copy(&target, (const void *)instruction_data_address(listing_last(listing)),
			   sizeof(target));
	return target;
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
		return pointer_target(block);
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
	const struct fragment *fragment = block->fragments[VERSION_FAST];
	return !(fragment && ends_other_paths(fragment)) && !is_on_path(walk, block) &&
	       walk->count < MAX_STEPS &&
	       walk->instructions + block->instruction_count <= MAX_PATH_INSTRUCTIONS;
}

struct path_choice path_choose(struct block *steps[], struct block *head, const int64_t *counters)
{
	struct walk walk = {.counters = counters, .steps = steps};
	struct block *block = head;
	do {
		steps[walk.count++] = block;
		walk.instructions += block->instruction_count;
		block = block_find(likely_successor(&walk, block));
	} while (block && may_join(&walk, block));
	return (struct path_choice){walk.count, block == head && !head->was_rewritten &&
							!steps[walk.count - 1]->ends_path};
}

#include "runtime/translation/superblocks.h"

#include "runtime/process/thread.h"

enum { MAX_SUPERBLOCK_INSTRUCTIONS = 400, ROOM_FOR_COPIES = 2 << 20 };

// Recording a loop's ranges costs about as much as testing one access in each of this many iterations. So a
// loop counts as steady only if it averages at least this many.
enum { STEADY_ITERATIONS = 8 };

struct superblock_builder {
	const int64_t *counters;
	enum version version;
	struct block **steps;
	int count, instructions, traced_accesses;
	uintptr_t returns[MAX_STEPS];
	int depth;
	// The fast version is *guided* by the traced superblock that would run the latest block, as this
	// step.
	const struct fragment *guide; // or NULL
	int guide_step;
};

static int64_t runs_of(const struct superblock_builder *builder, const struct block *block)
{
	// Counter 0 is never used, and stands for one that the block does not have.
	return block ? builder->counters[block->counters[VERSION_FAST]] +
			       builder->counters[block->counters[VERSION_TRACED]]
		     : 0;
}

// Blocks are counted, not edges, so each successor's runs stand in for its edge. That is close, since a
// branch's successor is seldom reached any other way.
static uintptr_t likely_way(const struct superblock_builder *builder, const struct block *block)
{
	if (block->was_taken != block->was_passed)
		return block->was_taken ? block_target(block) : block_end(block);
	int64_t runs = runs_of(builder, block);
	int64_t passed = runs_of(builder, block_find(block_end(block))),
		taken = runs_of(builder, block_find(block_target(block)));
	bool both_busy = 2 * passed >= runs && 2 * taken >= runs;
	if (both_busy)
		return block_target(block) == builder->steps[0]->pc ? block_target(block) : block_end(block);
	return taken > passed ? block_target(block) : block_end(block);
}

static uintptr_t other_way(const struct block *block, uintptr_t way)
{
	return way == block_end(block) ? block_target(block) : block_end(block);
}

// How often a superblock was left at this step or a later one.
static int64_t runs_from(const struct superblock_builder *builder, const struct fragment *fragment, int first)
{
	int64_t runs = 0;
	for (int step = first; step < fragment->step_count; step++)
		runs += builder->counters[fragment->first_counter + step];
	return runs;
}

// The guide has counted its edges, and for much longer than cold code is watched. An interpreter's start-up,
// for one, goes other ways than its script does.
static uintptr_t guided_way(const struct superblock_builder *builder, const struct block *block)
{
	const struct fragment *guide = builder->guide;
	int next = builder->guide_step + 1;
	if (!guide || (next == guide->step_count && guide->kind != FRAGMENT_LOOP))
		return likely_way(builder, block);
	if (next == guide->step_count)
		return guide->steps[0]->pc;
	bool stays = 2 * runs_from(builder, guide, next) >= runs_from(builder, guide, next - 1);
	return stays ? guide->steps[next]->pc : other_way(block, guide->steps[next]->pc);
}

static const struct fragment *guide_at(const struct superblock_builder *builder, const struct block *block)
{
	const struct fragment *guide = block->fragments[VERSION_TRACED];
	return builder->version == VERSION_FAST && guide && is_superblock(guide->kind) ? guide : NULL;
}

static void follow_guide(struct superblock_builder *builder, const struct block *block)
{
	const struct fragment *guide = builder->guide;
	if (guide && ++builder->guide_step < guide->step_count && guide->steps[builder->guide_step] == block)
		return;
	builder->guide = guide_at(builder, block);
	builder->guide_step = 0;
}

static uintptr_t likely_successor(struct superblock_builder *builder, const struct block *block)
{
	if (block->flow == FLOW_CALL || block->flow == FLOW_INDIRECT_CALL)
		builder->returns[builder->depth++] = block_end(block);
	switch (block->flow) {
	case FLOW_NEXT:
		return block_end(block);
	case FLOW_JUMP:
	case FLOW_CALL:
		return block_target(block);
	case FLOW_BRANCH:
		return guided_way(builder, block);
	case FLOW_INDIRECT_JUMP:
	case FLOW_INDIRECT_CALL:
		return block_pointer_target(block); // such as a call into a library, which keeps its target
	case FLOW_RETURN:
		return builder->depth ? builder->returns[--builder->depth] : 0;
	default:
		return 0;
	}
}

static bool is_included(const struct superblock_builder *builder, const struct block *block)
{
	for (int step = 0; step < builder->count; step++)
		if (builder->steps[step] == block)
			return true;
	return false;
}

// Whether most runs from a loop's head complete an iteration.
static bool usually_repeats(const struct superblock_builder *builder, const struct fragment *loop)
{
	return 2 * runs_from(builder, loop, loop->step_count - 1) >= runs_from(builder, loop, 0);
}

// A superblock that runs on through another's head is faster, but is a copy. Where much code is hot, as in a
// compiler, the copies cost more time and memory than they save.
static bool ends_other_superblocks(const struct superblock_builder *builder, const struct block *head)
{
	const struct fragment *guide = guide_at(builder, head),
			      *other = guide ?: head->fragments[builder->version];
	if (!other || !is_superblock(other->kind))
		return false;
	if (other->kind == FRAGMENT_LOOP && (!guide || usually_repeats(builder, guide)))
		return true;
	return code_cache_superblock_bytes(builder->version) > ROOM_FOR_COPIES;
}

static bool may_join(const struct superblock_builder *builder, const struct block *block)
{
	// A superblock checks its code once, at its entry, so code that has been rewritten before stays out.
	if (block->is_volatile != builder->steps[0]->is_volatile || block->was_rewritten ||
	    builder->steps[builder->count - 1]->ends_superblock)
		return false;
	if (builder->version == VERSION_TRACED &&
	    builder->traced_accesses + block->traced_accesses > MAX_SUPERBLOCK_ACCESSES)
		return false;
	return !ends_other_superblocks(builder, block) && !is_included(builder, block) &&
	       builder->count < MAX_STEPS &&
	       builder->instructions + block->instruction_count <= MAX_SUPERBLOCK_INSTRUCTIONS;
}

static bool overlaps_own_code(const struct superblock_builder *builder, uintptr_t start, int bytes)
{
	for (int step = 0; step < builder->count; step++)
		if (start < block_end(builder->steps[step]) && start + bytes > builder->steps[step]->pc)
			return true;
	return false;
}

// A guess from the registers as they are at the head, which in a loop are those of the iteration before.
static bool stores_to_own_code(const struct superblock_builder *builder, const struct block *block)
{
	uintptr_t address;
	int bytes = block_last_store(block, &current_thread()->cpu, &address);
	return bytes && overlaps_own_code(builder, address, bytes);
}

// Ends the superblock at the first store into its own code. The checksum cannot have revealed such a store if
// it has so far written only the bytes that were there.
static void end_at_patching_store(struct superblock_builder *builder)
{
	for (int step = 0; step < builder->count; step++) {
		if (stores_to_own_code(builder, builder->steps[step])) {
			builder->steps[step]->ends_superblock = true;
			builder->count = step + 1;
			return;
		}
	}
}

static bool seldom_leaves(const struct superblock_builder *builder, const struct block *block, uintptr_t next)
{
	if (block->flow != FLOW_BRANCH || !block->was_taken || !block->was_passed)
		return true;
	return STEADY_ITERATIONS * runs_of(builder, block_find(other_way(block, next))) <=
	       runs_of(builder, block);
}

// A loop is steady if each of its exits is seldom taken. A loop of one block always counts as steady, since
// its first visits say little about the later ones.
static bool is_steady(const struct superblock_builder *builder)
{
	for (int step = 0; step < builder->count && builder->count > 1; step++)
		if (!seldom_leaves(builder, builder->steps[step],
				   builder->steps[(step + 1) % builder->count]->pc))
			return false;
	return true;
}

struct superblock_choice superblock_choose(struct block *steps[], struct block *head, enum version version,
					   const int64_t *counters)
{
	struct superblock_builder builder = {.counters = counters, .version = version, .steps = steps};
	struct block *block = head;
	do {
		steps[builder.count++] = block;
		follow_guide(&builder, block);
		builder.instructions += block->instruction_count;
		builder.traced_accesses += block->traced_accesses;
		block = block_find(likely_successor(&builder, block));
	} while (block && may_join(&builder, block));
	if (head->is_volatile)
		end_at_patching_store(&builder);
	bool loops = block == head && !head->was_rewritten && !steps[builder.count - 1]->ends_superblock;
	return (struct superblock_choice){builder.count, loops, is_steady(&builder)};
}

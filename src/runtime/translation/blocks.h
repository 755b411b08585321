// The program's code as basic blocks: straight runs of instructions, found by their first address. Blocks
// may overlap. Hold the lock, except for block_find().
#pragma once

#include "runtime/arch.h"
#include "runtime/shared/session_file.h"

struct fragment;

struct fragment_list {
	struct fragment *fragment;
	struct fragment_list *next;
};

struct block {
	uintptr_t pc;
	struct fragment *fragments[VERSION_COUNT]; // the translations that start here
	struct fragment_list *dependents;          // the superblocks that rely on this block's code
	struct block *units; // counts the last instruction's units of work, such as active lanes
	uint32_t next_in_bucket, next_in_page; // arena offsets
	uint32_t id;
	uint32_t counters[VERSION_COUNT];      // 0 until needed
	uint32_t excerpt_codes[VERSION_COUNT]; // arena offsets; see excerpts.h
	uint32_t checksum;                     // of volatile code
	int32_t target_distance;               // of a direct branch, from the block's end
	uint16_t length;
	register_set registers_used;
	uint8_t instruction_count, flow;
	uint8_t dead_flags;      // at its entry
	uint8_t traced_accesses; // at most; a gather has one for each lane
	bool is_volatile : 1, is_dropped : 1, was_rewritten : 1, is_remainder : 1, pauses : 1;
	uint8_t repeats : 2; // how many strings its last instruction goes through, as memcpy does two
	bool is_in_page_bucket : 1;
	bool was_passed : 1, was_taken : 1; // whether its branch has fallen through or jumped, while cold
	bool ends_superblock : 1;           // it may rewrite what follows, or be rewritten all the time
};

static inline uintptr_t block_end(const struct block *block)
{
	return block->pc + block->length;
}

static inline uintptr_t block_target(const struct block *block)
{
	return block_end(block) + block->target_distance;
}

// Where a block without a choice of ways leads, or 0.
static inline uintptr_t block_only_successor(const struct block *block)
{
	if (block->flow == FLOW_JUMP || block->flow == FLOW_CALL)
		return block_target(block);
	return block->flow == FLOW_NEXT ? block_end(block) : 0;
}

// 1 for a block that ends with a call, and -1 for one that returns.
static inline int block_depth_change(const struct block *block)
{
	return (block->flow == FLOW_CALL || block->flow == FLOW_INDIRECT_CALL) - (block->flow == FLOW_RETURN);
}

static inline register_set blocks_registers_used(struct block *const blocks[], int count)
{
	register_set used = 0;
	for (int i = 0; i < count; i++)
		used |= blocks[i]->registers_used;
	return used;
}

struct block *block_find(uintptr_t pc);

enum block_failure { BLOCK_NOT_CODE, BLOCK_UNKNOWN_INSTRUCTION };

// Finds or decodes the block at `pc`.
struct block *block_get(uintptr_t pc, enum block_failure *failure);

// Makes this the block that was last decoded. Returns false if its code has changed.
bool block_decode_again(const struct block *block);
// What is left of `block` after `offset` bytes, for taking back the work of an interrupted run; or NULL.
struct block *block_remainder(struct block *block, int offset);

uint32_t block_counter(struct block *block, enum version version);
// Consecutive counters for the blocks of a superblock.
uint32_t blocks_add_counters(struct block *const steps[], int count, enum version version);
// A counter for inserted instructions of the traced version that come with no run of the block.
uint32_t block_overhead_counter(const struct block *block);

void block_add_dependent(struct block *block, struct fragment *superblock);
// Dropping a block retires every translation that relies on it.
void blocks_drop_changed(struct block *const blocks[], int count);
void blocks_drop_at(uintptr_t pc);
void blocks_drop_range(uintptr_t start, uintptr_t end);
// Replaces each block that falls through into the head of this loop with one that ends just before the head.
void blocks_end_at_loop(const struct fragment *loop);

bool blocks_nearly_exhausted(void);

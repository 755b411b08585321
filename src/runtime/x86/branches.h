// Translates the way out of a block. Return addresses on the stack stay the program's own.
#pragma once

#include "runtime/x86/emitter.h"

// A way off a superblock. Its code comes after the superblock's own, and does the counting.
struct side_exit {
	int jump, inserted_count, way_bytes;
	unsigned saved; // as in struct emitter
	struct recovery_point state;
	uintptr_t pc;          // unless state has STATE_PC_IN_REGISTER
	struct block *assumed; // the block at `pc`, if the exit relies on its dead flags
};

// Whether branch_emit_*() emit the instruction themselves.
static inline bool is_rewritten_branch(const struct shape *shape)
{
	return shape->flow != FLOW_NEXT && shape->flow != FLOW_TRAP && shape->flow != FLOW_TILE_CONFIG;
}

// Runs on into the superblock's next block. Returns true, and fills in `side`, if the branch can go
// elsewhere.
bool branch_emit_within(struct emitter *emitter, const struct instruction *last, struct side_exit *side);
void branch_emit_side_exit(struct emitter *emitter, struct side_exit *side);
// Ends the fragment, and counts it if that has not been done.
void branch_emit_final(struct emitter *emitter, const struct instruction *last);

static inline struct recovery_point after_taking(const struct emitter *emitter)
{
	struct recovery_point state = emitter->state;
	state.flags |= STATE_AT_TARGET;
	return state;
}

static inline struct recovery_point after_passing(const struct emitter *emitter)
{
	struct recovery_point state = emitter->state;
	state.pc_offset = current_block(emitter)->length;
	return state;
}

static inline int branch_condition(const struct instruction *branch)
{
	return branch->bytes[branch->shape->immediate_offset - 1] & 0xf;
}

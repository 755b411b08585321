// Translates the way out of a block. Return addresses on the stack stay the program's own.
#pragma once

#include "runtime/x86/emitter.h"

// A way off a path. Its code comes after the path's own, and does the counting.
struct side_exit {
	int jump, inserted_count;
	unsigned saved; // as in struct draft
	struct mark state;
	uintptr_t pc;          // unless state has MARK_PC_IN_REGISTER
	struct block *assumed; // the block at `pc`, if the exit relies on its dead flags
};

// Whether branch_emit_*() emit the instruction themselves.
static inline bool is_rewritten_branch(const struct shape *shape)
{
	return shape->flow != FLOW_NEXT && shape->flow != FLOW_TRAP && shape->flow != FLOW_TILE_CONFIG;
}

// Runs on into the path's next block. Returns true, and fills in `side`, if the branch can go elsewhere.
bool branch_emit_within(struct draft *draft, const struct instruction *last, struct side_exit *side);
void branch_emit_side_exit(struct draft *draft, struct side_exit *side);
// Ends the fragment, and counts it if that has not been done.
void branch_emit_final(struct draft *draft, const struct instruction *last);

static inline struct mark after_taking(const struct draft *draft)
{
	struct mark state = draft->state;
	state.flags |= MARK_AT_TARGET;
	return state;
}

static inline struct mark after_passing(const struct draft *draft)
{
	struct mark state = draft->state;
	state.pc_offset = draft_block(draft)->length;
	return state;
}

static inline int branch_condition(const struct instruction *branch)
{
	return branch->bytes[branch->shape->immediate_offset - 1] & 0xf;
}

#include "instrument/runtime/x86/tight_loop.h"

#include "instrument/runtime/x86/branches.h"

enum { MAX_TIGHT_INSTRUCTIONS = 48, ALL_REGISTERS = 0xffff };

// Other flows, and units, need scratch registers of their own.
static bool is_simple(const struct block *block)
{
	return !block->units &&
	       (block->flow == FLOW_NEXT || block->flow == FLOW_JUMP || block->flow == FLOW_BRANCH);
}

static unsigned registers_used(struct block *const steps[], int step_count)
{
	unsigned used = REGISTER_BIT(RSP);
	for (int step = 0; step < step_count; step++) {
		const struct listing *listing = block_listing(steps[step]);
		if (!listing)
			return ALL_REGISTERS;
		for (int i = 0; i < listing->count; i++)
			used |= listing->instructions[i].shape->registers_used;
	}
	return used;
}

int tight_loop_register(struct block *const steps[], int step_count)
{
	int instructions = 0;
	for (int step = 0; step < step_count; step++) {
		instructions += steps[step]->instruction_count;
		if (!is_simple(steps[step]) || instructions > MAX_TIGHT_INSTRUCTIONS)
			return NO_REGISTER;
	}
	unsigned free = ALL_REGISTERS & ~registers_used(steps, step_count);
	return free ? 31 - __builtin_clz(free) : NO_REGISTER;
}

struct mark tight_loop_state(const struct draft *draft, int step)
{
	if (draft->count_register == NO_REGISTER)
		return (struct mark){.step = step};
	return (struct mark){.step = step,
			     .spilled = REGISTER_BIT(draft->count_register),
			     .flags = MARK_COUNT_IN_REGISTER};
}

static struct memory loop_counter(const struct draft *draft)
{
	return counter_memory(draft->first_counter + draft->step_count - 1);
}

void tight_loop_emit_start(struct draft *draft)
{
	draft_spill(draft, draft->count_register);
	asm_load(inserted(draft), draft->count_register, loop_counter(draft));
	draft->state = tight_loop_state(draft, 0);
	draft->loop_offset = draft->assembler.size;
	// As it is from the second round on.
	draft->saved &= ~registers_used(draft->steps, draft->step_count);
}

void tight_loop_emit_count(struct draft *draft)
{
	asm_lea(inserted(draft), draft->count_register, at_register(draft->count_register, 1));
	draft->state.flags |= MARK_COUNTED;
}

void tight_loop_emit_leave(struct draft *draft)
{
	asm_store(inserted(draft), loop_counter(draft), draft->count_register);
	draft_flag_counter(draft, draft->first_counter + draft->step_count - 1);
	draft->state.flags &= ~MARK_COUNT_IN_REGISTER;
	draft_restore(draft, draft->count_register);
}

void tight_loop_emit_end(struct draft *draft, const struct instruction *last)
{
	struct assembler *a = &draft->assembler;
	bool repeats_if_taken = draft->steps[0]->pc != instruction_end(last);
	int condition = last->shape->flow == FLOW_BRANCH ? branch_condition(last) ^ !repeats_if_taken
							 : CONDITION_ALWAYS;
	asm_jump_back(programs(draft), condition, a->origin + draft->loop_offset);
	if (condition == CONDITION_ALWAYS)
		return;
	draft->state = repeats_if_taken ? after_passing(draft) : after_taking(draft);
	tight_loop_emit_leave(draft);
	draft_jump_to(draft, CONDITION_ALWAYS,
		      repeats_if_taken ? instruction_end(last) : instruction_target(last), draft->state);
}

#include "runtime/x86/branches.h"

#include "runtime/x86/closed_loop.h"
#include "runtime/x86/lookup.h"
#include "runtime/x86/relocate.h"

static void emit_load_target(struct draft *draft, const struct instruction *branch)
{
	const struct shape *shape = branch->shape;
	if (shape->register_operand != NO_REGISTER) {
		asm_move(inserted(draft), R11, shape->register_operand);
		return;
	}
	struct memory pointer = access_memory(branch, &shape->accesses[0]);
	if (shape->is_rip_relative) {
		asm_move_constant(inserted(draft), R11, instruction_data_address(branch));
		pointer.base = R11;
		pointer.displacement = 0;
	}
	asm_load(programs(draft), R11, pointer);
}

// The one instruction that changes the program's state comes last, so that a signal finds the branch
// either not begun or done.
static void emit_indirect_to_r11(struct draft *draft, const struct instruction *branch)
{
	draft_spill(draft, RCX);
	draft_spill(draft, R11);
	if (branch->shape->flow != FLOW_RETURN) {
		emit_load_target(draft, branch);
		if (branch->shape->flow == FLOW_INDIRECT_CALL)
			draft_push_address(draft, instruction_end(branch));
	} else if (branch->shape->immediate_bytes) {
		asm_load(programs(draft), R11, at_register(RSP, 0));
		asm_lea(programs(draft), RSP,
			at_register(RSP, (int)sizeof(uintptr_t) + (uint16_t)instruction_immediate(branch)));
	} else {
		asm_pop(programs(draft), R11);
	}
	draft->state.flags |= MARK_PC_IN_REGISTER;
}

static bool is_indirect(const struct shape *shape)
{
	return shape->flow == FLOW_RETURN || shape->flow == FLOW_INDIRECT_CALL ||
	       shape->flow == FLOW_INDIRECT_JUMP;
}

bool branch_emit_within(struct draft *draft, const struct instruction *last, struct side_exit *side)
{
	uintptr_t next = draft->steps[draft->state.step + 1]->pc;
	if (is_indirect(last->shape)) {
		emit_indirect_to_r11(draft, last);
		*side = (struct side_exit){.jump = lookup_emit_check(draft, next), .state = draft->state};
		side->inserted_count = draft->inserted_count;
		side->saved = draft->saved;
		draft_restore_all(draft);
		return true;
	}
	if (last->shape->flow == FLOW_BRANCH) {
		bool follows_branch = next != instruction_end(last);
		*side = (struct side_exit){
			.jump = asm_jump(programs(draft), branch_condition(last) ^ follows_branch),
			.inserted_count = draft->inserted_count,
			.saved = draft->saved,
			.state = follows_branch ? after_passing(draft) : after_taking(draft),
			.pc = follows_branch ? instruction_end(last) : instruction_target(last)};
		return true;
	}
	if (last->shape->flow == FLOW_CALL)
		draft_push_address(draft, instruction_end(last));
	return false;
}

void branch_emit_side_exit(struct draft *draft, struct side_exit *side)
{
	asm_resolve(&draft->assembler, side->jump, asm_here(&draft->assembler));
	draft->state = side->state;
	draft->saved = side->saved;
	draft->inserted_count = side->inserted_count + 1; // with the extra jump
	if (side->state.flags & MARK_PC_IN_REGISTER) {
		draft_count(draft, 0);
		lookup_emit_jump(draft);
		return;
	}
	if (draft->is_closed_loop)
		closed_loop_emit_leave(draft);
	struct block *target = block_find(side->pc);
	side->assumed = target && !target->is_volatile && (target->dead_flags & FLAGS_OTHER) ? target : NULL;
	draft_count(draft, side->assumed ? FLAGS_OTHER : 0);
	draft_jump_to(draft, CONDITION_ALWAYS, side->pc, draft->state);
}

static void emit_leave(struct draft *draft, int reason, uintptr_t pc)
{
	draft_add_exit(draft, asm_jump(inserted(draft), CONDITION_ALWAYS), reason, pc, draft->state);
}

static void emit_jump(struct draft *draft, uintptr_t pc, struct mark state)
{
	draft->state = state;
	draft_jump_to(draft, CONDITION_ALWAYS, pc, state);
}

//	loop	1f
//	jmp	next instruction
// 1:	jmp	target
static void emit_loop(struct draft *draft, const struct instruction *loop)
{
	struct assembler *a = programs(draft);
	struct mark taken = after_taking(draft);
	asm_bytes(a, loop->bytes, loop->shape->length);
	int end = a->size;
	draft_note_copied(draft, loop->shape);
	unsigned saved = draft->saved;
	emit_jump(draft, instruction_end(loop), after_passing(draft));
	a->code[end - 1] = (uint8_t)(a->size - end);
	draft->saved = saved;
	emit_jump(draft, instruction_target(loop), taken);
}

static void emit_final_direct(struct draft *draft, const struct instruction *last)
{
	switch (last->shape->flow) {
	case FLOW_CALL:
		draft_push_address(draft, instruction_end(last));
		emit_jump(draft, instruction_target(last), after_taking(draft));
		break;
	case FLOW_JUMP:
		emit_jump(draft, instruction_target(last), after_taking(draft));
		break;
	case FLOW_BRANCH:
		draft_jump_to(draft, branch_condition(last), instruction_target(last), after_taking(draft));
		emit_jump(draft, instruction_end(last), after_passing(draft));
		break;
	case FLOW_SHORT_BRANCH:
		emit_loop(draft, last);
		break;
	case FLOW_TRANSACTION: // any transaction may abort at once
		asm_move_constant(programs(draft), RAX, 0);
		emit_jump(draft, instruction_target(last), after_taking(draft));
		break;
	case FLOW_SYSCALL:
		emit_leave(draft, EXIT_SYSCALL, last->pc);
		break;
	case FLOW_TILE_CONFIG:
		emit_leave(draft, EXIT_TILE_CONFIG, instruction_end(last));
		break;
	case FLOW_CPUID:
		emit_leave(draft, EXIT_CPUID, instruction_end(last));
		break;
	case FLOW_REGION_MARK:
		emit_leave(draft, EXIT_REGION_MARK, instruction_end(last));
		break;
	case FLOW_USES_GS:
		emit_leave(draft, EXIT_USES_GS, last->pc);
		break;
	case FLOW_UNSUPPORTED:
		emit_leave(draft, EXIT_UNSUPPORTED, last->pc);
		break;
	default:
		emit_jump(draft, instruction_end(last), draft->state);
		break;
	}
}

void branch_emit_final(struct draft *draft, const struct instruction *last)
{
	if (is_indirect(last->shape))
		emit_indirect_to_r11(draft, last);
	if (!(draft->state.flags & MARK_COUNTED))
		draft_count(draft, 0);
	if (is_indirect(last->shape))
		lookup_emit_jump(draft);
	else
		emit_final_direct(draft, last);
}

#include "runtime/x86/branches.h"

#include "runtime/x86/closed_loop.h"
#include "runtime/x86/lookup.h"
#include "runtime/x86/relocate.h"

static void emit_load_target(struct emitter *emitter, const struct instruction *branch)
{
	const struct shape *shape = branch->shape;
	if (shape->register_operand != NO_REGISTER) {
		asm_move(inserted(emitter), R11, shape->register_operand);
		return;
	}
	struct memory_operand pointer = access_memory(branch, &shape->accesses[0]);
	if (shape->is_rip_relative) {
		asm_move_constant(inserted(emitter), R11, instruction_data_address(branch));
		pointer.base = R11;
		pointer.displacement = 0;
	}
	asm_load(programs(emitter), R11, pointer);
}

// The one instruction that changes the program's state comes last, so that a signal finds the branch
// either not begun or done.
static void emit_indirect_to_r11(struct emitter *emitter, const struct instruction *branch)
{
	emitter_spill(emitter, RCX);
	emitter_spill(emitter, R11);
	if (branch->shape->flow != FLOW_RETURN) {
		emit_load_target(emitter, branch);
		if (branch->shape->flow == FLOW_INDIRECT_CALL)
			emitter_push_address(emitter, instruction_end(branch));
	} else if (branch->shape->immediate_bytes) {
		asm_load(programs(emitter), R11, at_register(RSP, 0));
		asm_lea(programs(emitter), RSP,
			at_register(RSP, (int)sizeof(uintptr_t) + (uint16_t)instruction_immediate(branch)));
	} else {
		asm_pop(programs(emitter), R11);
	}
	emitter->state.flags |= STATE_PC_IN_REGISTER;
}

static bool is_indirect(const struct shape *shape)
{
	return shape->flow == FLOW_RETURN || shape->flow == FLOW_INDIRECT_CALL ||
	       shape->flow == FLOW_INDIRECT_JUMP;
}

bool branch_emit_within(struct emitter *emitter, const struct instruction *last, struct side_exit *side)
{
	uintptr_t next = emitter->steps[emitter->state.step + 1]->pc;
	if (is_indirect(last->shape)) {
		emit_indirect_to_r11(emitter, last);
		*side = (struct side_exit){.jump = lookup_emit_check(emitter, next), .state = emitter->state};
		side->inserted_count = emitter->inserted_count;
		side->way_bytes = emitter->assembler.size - emitter->way_offset;
		side->saved = emitter->saved;
		emitter_restore_all(emitter);
		return true;
	}
	if (last->shape->flow == FLOW_BRANCH) {
		bool follows_branch = next != instruction_end(last);
		*side = (struct side_exit){
			.jump = asm_jump(programs(emitter), branch_condition(last) ^ follows_branch),
			.inserted_count = emitter->inserted_count,
			.saved = emitter->saved,
			.state = follows_branch ? after_passing(emitter) : after_taking(emitter),
			.pc = follows_branch ? instruction_end(last) : instruction_target(last)};
		side->way_bytes = emitter->assembler.size - emitter->way_offset;
		return true;
	}
	if (last->shape->flow == FLOW_CALL)
		emitter_push_address(emitter, instruction_end(last));
	return false;
}

void branch_emit_side_exit(struct emitter *emitter, struct side_exit *side)
{
	asm_resolve(&emitter->assembler, side->jump, asm_here(&emitter->assembler));
	emitter->state = side->state;
	emitter->saved = side->saved;
	emitter->inserted_count = side->inserted_count + 1; // with the extra jump
	emitter->way_offset = emitter->assembler.size - side->way_bytes;
	if (side->state.flags & STATE_PC_IN_REGISTER) {
		emitter_count(emitter, 0);
		lookup_emit_jump(emitter);
		return;
	}
	if (emitter->is_closed_loop)
		closed_loop_emit_leave(emitter);
	struct block *target = block_find(side->pc);
	side->assumed = target && !target->is_volatile && (target->dead_flags & FLAGS_OTHER) ? target : NULL;
	emitter_count(emitter, side->assumed ? FLAGS_OTHER : 0);
	emitter_jump_to(emitter, CONDITION_ALWAYS, side->pc, emitter->state);
}

static void emit_leave(struct emitter *emitter, int reason, uintptr_t pc)
{
	emitter_add_exit(emitter, asm_jump(inserted(emitter), CONDITION_ALWAYS), reason, pc, emitter->state);
}

static void emit_jump(struct emitter *emitter, uintptr_t pc, struct recovery_point state)
{
	emitter->state = state;
	emitter_jump_to(emitter, CONDITION_ALWAYS, pc, state);
}

//	loop	1f
//	jmp	next instruction
// 1:	jmp	target
static void emit_loop(struct emitter *emitter, const struct instruction *loop)
{
	struct assembler *a = programs(emitter);
	struct recovery_point taken = after_taking(emitter);
	asm_bytes(a, loop->bytes, loop->shape->length);
	int end = a->size;
	emitter_note_copied(emitter, loop->shape);
	unsigned saved = emitter->saved;
	emit_jump(emitter, instruction_end(loop), after_passing(emitter));
	a->code[end - 1] = (uint8_t)(a->size - end);
	emitter->saved = saved;
	emit_jump(emitter, instruction_target(loop), taken);
}

static void emit_final_direct(struct emitter *emitter, const struct instruction *last)
{
	switch (last->shape->flow) {
	case FLOW_CALL:
		emitter_push_address(emitter, instruction_end(last));
		emit_jump(emitter, instruction_target(last), after_taking(emitter));
		break;
	case FLOW_JUMP:
		emit_jump(emitter, instruction_target(last), after_taking(emitter));
		break;
	case FLOW_BRANCH:
		emitter_jump_to(emitter, branch_condition(last), instruction_target(last),
				after_taking(emitter));
		emit_jump(emitter, instruction_end(last), after_passing(emitter));
		break;
	case FLOW_SHORT_BRANCH:
		emit_loop(emitter, last);
		break;
	case FLOW_TRANSACTION: // any transaction may abort at once
		asm_move_constant(programs(emitter), RAX, 0);
		emit_jump(emitter, instruction_target(last), after_taking(emitter));
		break;
	case FLOW_SYSCALL:
		emit_leave(emitter, EXIT_SYSCALL, last->pc);
		break;
	case FLOW_TILE_CONFIG:
		emit_leave(emitter, EXIT_TILE_CONFIG, instruction_end(last));
		break;
	case FLOW_CPUID:
		emit_leave(emitter, EXIT_CPUID, instruction_end(last));
		break;
	case FLOW_REGION_MARK:
		emit_leave(emitter, EXIT_REGION_MARK, instruction_end(last));
		break;
	case FLOW_USES_GS:
		emit_leave(emitter, EXIT_USES_GS, last->pc);
		break;
	case FLOW_UNSUPPORTED:
		emit_leave(emitter, EXIT_UNSUPPORTED, last->pc);
		break;
	default:
		emit_jump(emitter, instruction_end(last), emitter->state);
		break;
	}
}

void branch_emit_final(struct emitter *emitter, const struct instruction *last)
{
	if (is_indirect(last->shape))
		emit_indirect_to_r11(emitter, last);
	if (!(emitter->state.flags & STATE_COUNTED))
		emitter_count(emitter, emitter->dead_flags_after);
	if (is_indirect(last->shape))
		lookup_emit_jump(emitter);
	else
		emit_final_direct(emitter, last);
}

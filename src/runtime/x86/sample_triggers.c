#include "runtime/x86/sample_triggers.h"

#include "runtime/process/thread.h"

static struct memory_operand trigger_of(const struct emitter *emitter, int step)
{
	return at_thread(THREAD_OFFSET(path_sampler.triggers) +
			 (emitter->first_trigger + step) * (int32_t)sizeof(struct sample_trigger));
}

// A tight loop has one trigger, for its iterations. Its side exits are not sampled apart.
bool trigger_counts_down(const struct emitter *emitter)
{
	return emitter->first_trigger != NO_TRIGGER && emitter->count_register == NO_REGISTER;
}

void trigger_emit_with_flags(struct emitter *emitter)
{
	if (!trigger_counts_down(emitter))
		return;
	asm_decrement(inserted(emitter), trigger_of(emitter, emitter->state.step));
	emitter_add_exit(emitter, asm_jump(inserted(emitter), CONDITION_NEGATIVE), EXIT_TRIGGER, 0,
			 emitter->state);
}

void trigger_emit_in_rcx(struct emitter *emitter)
{
	if (!trigger_counts_down(emitter))
		return;
	struct memory_operand trigger = trigger_of(emitter, emitter->state.step);
	asm_load(inserted(emitter), RCX, trigger);
	asm_skip_if_rcx_zero(inserted(emitter), 0);
	emitter->short_jump_end = emitter->assembler.size;
	emitter->short_jump_state = emitter->state;
	asm_lea(inserted(emitter), RCX, at_register(RCX, -1));
	asm_store(inserted(emitter), trigger, RCX);
}

void trigger_emit_trampoline(struct emitter *emitter, bool is_reached)
{
	struct assembler *a = &emitter->assembler;
	if (!emitter->short_jump_end)
		return;
	struct recovery_point state = emitter->state;
	if (is_reached)
		asm_jump_back(inserted(emitter), CONDITION_ALWAYS,
			      asm_here(a) + 2 + asm_jump_bytes(CONDITION_ALWAYS));
	a->code[emitter->short_jump_end - 1] = (uint8_t)(a->size - emitter->short_jump_end);
	emitter->short_jump_end = 0;
	emitter->state = emitter->short_jump_state;
	emitter_add_exit(emitter, asm_jump(programs(emitter), CONDITION_ALWAYS), EXIT_TRIGGER, 0,
			 emitter->state);
	emitter->state = state;
}

// The sign is moved to the low byte, since only a test for zero leaves the flags alone.
static void emit_exit_if_rcx_is_negative(struct emitter *emitter)
{
	asm_swap_bytes(inserted(emitter), RCX);
	asm_zero_extend(inserted(emitter), RCX, RCX, 8);
	emitter_add_exit(emitter, emitter_jump_unless_rcx_zero(emitter), EXIT_TRIGGER, 0, emitter->state);
	emitter->inserted_count--; // the jump to the exit is skipped
}

// The trigger plus the count's complement is negative once the count has reached the trigger.
void trigger_emit_for_loop(struct emitter *emitter)
{
	if (emitter->first_trigger == NO_TRIGGER)
		return;
	int count = emitter->count_register, trigger = count == RCX ? emitter_borrow(emitter, 0, 0) : RCX;
	emitter_spill(emitter, trigger);
	asm_load(inserted(emitter), trigger, trigger_of(emitter, emitter->step_count - 1));
	asm_not(inserted(emitter), count);
	asm_lea(inserted(emitter), RCX, at_sum(trigger, count, 1, 0));
	emit_exit_if_rcx_is_negative(emitter);
	emitter_restore(emitter, trigger);
}

// In a loop with streams, the hits are sampled with the visit that they belong to.
void trigger_emit_for_hit(struct emitter *emitter)
{
	if (emitter->streams)
		return;
	asm_decrement(inserted(emitter), at_thread(THREAD_OFFSET(path_sampler.hits_left)));
	emitter_add_exit(emitter, asm_jump(inserted(emitter), CONDITION_NOT_GREATER), EXIT_HIT, 0,
			 emitter->state);
}

#include "runtime/x86/sample_triggers.h"

#include "runtime/process/thread.h"

static struct memory trigger_of(const struct draft *draft, int step)
{
	return at_thread(THREAD_OFFSET(path_sampler.meters) +
			 (draft->first_meter + step) * (int32_t)sizeof(struct meter));
}

// The rounds of a tight loop stand for its early exits too.
static bool meters_counts(const struct draft *draft)
{
	return draft->first_meter != NO_METER && draft->count_register == NO_REGISTER;
}

static void emit_countdown(struct draft *draft, struct memory left, enum exit_reason reason)
{
	asm_decrement(inserted(draft), left);
	draft_add_exit(draft, asm_jump(inserted(draft), CONDITION_NOT_GREATER), reason, 0, draft->state);
}

void meter_emit_with_flags(struct draft *draft)
{
	if (meters_counts(draft))
		emit_countdown(draft, trigger_of(draft, draft->state.step), EXIT_METER);
}

// The sign is moved to the low byte, since only a test for zero leaves the flags alone.
static void emit_exit_if_rcx_is_negative(struct draft *draft)
{
	asm_swap_bytes(inserted(draft), RCX);
	asm_zero_extend(inserted(draft), RCX, RCX, 8);
	draft_add_exit(draft, draft_jump_unless_rcx_zero(draft), EXIT_METER, 0, draft->state);
	draft->inserted_count--; // the jump to the exit is skipped
}

void meter_emit_in_rcx(struct draft *draft)
{
	if (!meters_counts(draft))
		return;
	struct memory trigger = trigger_of(draft, draft->state.step);
	asm_load(inserted(draft), RCX, trigger);
	asm_lea(inserted(draft), RCX, at_register(RCX, -1));
	asm_store(inserted(draft), trigger, RCX);
	asm_lea(inserted(draft), RCX, at_register(RCX, -1));
	emit_exit_if_rcx_is_negative(draft);
}

// The trigger plus the count's complement is negative once the count has reached the trigger.
void meter_emit_for_loop(struct draft *draft)
{
	if (draft->first_meter == NO_METER)
		return;
	int count = draft->count_register, trigger = count == RCX ? draft_borrow(draft, 0, 0) : RCX;
	draft_spill(draft, trigger);
	asm_load(inserted(draft), trigger, trigger_of(draft, draft->step_count - 1));
	asm_not(inserted(draft), count);
	asm_lea(inserted(draft), RCX, at_sum(trigger, count, 1, 0));
	emit_exit_if_rcx_is_negative(draft);
	draft_restore(draft, trigger);
}

// In a loop with streams, the hits are sampled with the stay that they belong to.
void meter_emit_for_hit(struct draft *draft)
{
	if (!draft->streams)
		emit_countdown(draft, at_thread(THREAD_OFFSET(path_sampler.hits_left)), EXIT_HIT);
}

#include "runtime/x86/closed_loop.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/x86/branches.h"
#include "runtime/x86/recorder.h"
#include "runtime/x86/sample_triggers.h"

enum { MAX_TIGHT_INSTRUCTIONS = 48, FETCH_BYTES = 64 };

// Other flows need scratch registers of their own.
static bool has_simple_flow(const struct block *block)
{
	return block->flow == FLOW_NEXT || block->flow == FLOW_JUMP || block->flow == FLOW_BRANCH;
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

int closed_loop_count_register(const struct outline *outline)
{
	int instructions = 0;
	for (int step = 0; step < outline->step_count; step++) {
		const struct block *block = outline->steps[step];
		instructions += block->instruction_count;
		if (block->units || !has_simple_flow(block) || instructions > MAX_TIGHT_INSTRUCTIONS)
			return NO_REGISTER;
	}
	unsigned free = ALL_REGISTERS & ~registers_used(outline->steps, outline->step_count);
	if (outline->version == VERSION_TRACED) // the check for room needs it
		free &= ~REGISTER_BIT(RCX);
	return free ? highest_register(free) : NO_REGISTER;
}

bool closed_loop_can_have_streams(const struct outline *outline, int count_register)
{
	for (int step = 0; step < outline->step_count; step++)
		if (!has_simple_flow(outline->steps[step]) || outline->steps[step]->repeats)
			return false;
	// Only a tight loop is worth the price of not checking its code in every round.
	return count_register != NO_REGISTER || !outline->steps[0]->is_volatile;
}

struct mark closed_loop_state(const struct draft *draft, int step)
{
	struct mark state = {.step = step, .flags = draft->streams ? MARK_ENTRY_OPEN : 0};
	if (draft->count_register != NO_REGISTER) {
		state.spilled = REGISTER_BIT(draft->count_register);
		state.flags |= MARK_COUNT_IN_REGISTER;
	}
	return state;
}

static struct memory loop_counter(const struct draft *draft)
{
	return counter_memory(draft->first_counter + draft->step_count - 1);
}

static void emit_copy(struct draft *draft, struct memory to, struct memory from, int scratch)
{
	asm_load(inserted(draft), scratch, from);
	asm_store(inserted(draft), to, scratch);
}

static void emit_input(struct draft *draft, const struct batch *batch, struct loop_input input,
		       struct memory to)
{
	if (input.reg == NO_REGISTER)
		emit_copy(draft, to, at_register(RSP, input.displacement), batch->address);
	else if (draft->state.spilled & REGISTER_BIT(input.reg))
		emit_copy(draft, to, spill_memory(input.reg), batch->address);
	else
		asm_store(inserted(draft), to, input.reg);
}

static void emit_open_entry(struct draft *draft)
{
	const struct loop_plan *plan = draft->streams;
	recorder_emit_room_check(draft, draft_block(draft)->dead_flags);
	struct batch batch = recorder_open(draft, 0, NO_REGISTER);
	asm_store(inserted(draft), at_thread(THREAD_OFFSET(cpu.open_loop)), batch.cursor);
	asm_store_constant_64(inserted(draft), recorder_field(batch.cursor, 0),
			      (int32_t)arena_offset(plan) + ENTRY_LOOP);
	emit_copy(draft, recorder_field(batch.cursor, offsetof(struct loop_entry, first_count)),
		  loop_counter(draft), batch.address);
	batch.bytes = sizeof(struct loop_entry);
	for (int i = 0; i < plan->input_count; i++, batch.bytes += sizeof(uint64_t))
		emit_input(draft, &batch, plan->inputs[i], recorder_field(batch.cursor, batch.bytes));
	batch.ends_open = true;
	recorder_close(draft, &batch);
	draft_restore(draft, batch.address);
}

static void emit_complete_entry(struct draft *draft)
{
	int entry = draft_borrow(draft, 0, 0);
	asm_load(inserted(draft), entry, at_thread(THREAD_OFFSET(cpu.open_loop)));
	struct memory last_count = recorder_field(entry, offsetof(struct loop_entry, last_count));
	if (draft->count_register != NO_REGISTER) {
		asm_store(inserted(draft), last_count, draft->count_register);
	} else {
		int scratch = draft_borrow(draft, 0, 0);
		emit_copy(draft, last_count, loop_counter(draft), scratch);
		draft_restore(draft, scratch);
	}
	if (unfinished_steps(&draft->state))
		asm_store_constant_32(inserted(draft),
				      recorder_field(entry, offsetof(struct loop_entry, extra_steps)),
				      unfinished_steps(&draft->state));
	draft->state.flags &= ~MARK_ENTRY_OPEN;
	draft_restore(draft, entry);
}

void closed_loop_emit_start(struct draft *draft, int padding)
{
	if (draft->streams) {
		emit_open_entry(draft);
		process.data->counters[draft->streams->entry_counter].inserted = draft->inserted_count;
	}
	if (draft->count_register != NO_REGISTER) {
		draft_spill(draft, draft->count_register);
		asm_load(inserted(draft), draft->count_register, loop_counter(draft));
	}
	draft->state = closed_loop_state(draft, 0);
	unsigned used = registers_used(draft->steps, draft->step_count),
		 free = ALL_REGISTERS & ~(used | draft->state.spilled);
	if (draft->version == VERSION_TRACED && free && !(free & draft->saved)) // for the tests to borrow
		draft_save(draft, highest_register(free));
	asm_nops(inserted(draft), padding);
	draft->loop_offset = draft->assembler.size;
	draft->inserted_count = 0;
	// As it is from the second round on.
	draft->saved &= ~used;
}

void closed_loop_emit_count(struct draft *draft)
{
	asm_lea(inserted(draft), draft->count_register, at_register(draft->count_register, 1));
	draft->inserted_count--; // it waits for nothing, so it is priced apart
	process.data->counters[draft->first_counter + draft->state.step].is_tight = true;
	draft->state.flags |= MARK_COUNTED;
}

void closed_loop_emit_leave(struct draft *draft)
{
	if (draft->streams)
		emit_complete_entry(draft);
	if (draft->count_register == NO_REGISTER)
		return;
	asm_store(inserted(draft), loop_counter(draft), draft->count_register);
	draft_flag_counter(draft, draft->first_counter + draft->step_count - 1);
	draft->state.flags &= ~MARK_COUNT_IN_REGISTER;
	meter_emit_for_loop(draft);
	draft_restore(draft, draft->count_register);
}

void closed_loop_emit_end(struct draft *draft, const struct instruction *last)
{
	struct assembler *a = &draft->assembler;
	if (!(draft->state.flags & MARK_COUNTED))
		draft_count(draft, 0);
	draft_record_inserted(draft);
	bool repeats_if_taken = draft->steps[0]->pc != instruction_end(last);
	int condition = last->shape->flow == FLOW_BRANCH ? branch_condition(last) ^ !repeats_if_taken
							 : CONDITION_ALWAYS;
	asm_jump_back(programs(draft), condition, a->origin + draft->loop_offset);
	draft->loop_end = a->size;
	if (condition == CONDITION_ALWAYS)
		return;
	draft->state = repeats_if_taken ? after_passing(draft) : after_taking(draft);
	closed_loop_emit_leave(draft);
	draft_jump_to(draft, CONDITION_ALWAYS,
		      repeats_if_taken ? instruction_end(last) : instruction_target(last), draft->state);
}

// A short loop takes longer for each block of code that it has to fetch. That time is the program's, so the
// loop keeps its place, unless what was inserted would take it into one more block.
int closed_loop_alignment(const struct draft *draft)
{
	int offset = (int)(draft->steps[0]->pc % FETCH_BYTES), length = 0;
	for (int step = 0; step < draft->step_count; step++)
		length += draft->steps[step]->length;
	int room = (int)align_up(offset + length, FETCH_BYTES) - (draft->loop_end - draft->loop_offset);
	return MAX(MIN(offset, room), 0);
}

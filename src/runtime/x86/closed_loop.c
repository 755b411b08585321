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
	return blocks_registers_used(steps, step_count) | REGISTER_BIT(RSP);
}

int closed_loop_count_register(const struct fragment_outline *outline)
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
	if (free & ~PARKABLE_REGISTERS) // tests have more use for that
		free &= ~PARKABLE_REGISTERS;
	return free ? highest_register(free) : NO_REGISTER;
}

bool closed_loop_can_have_streams(const struct fragment_outline *outline, int count_register)
{
	for (int step = 0; step < outline->step_count; step++)
		if (!has_simple_flow(outline->steps[step]) || outline->steps[step]->repeats)
			return false;
	// A closed loop checks volatile code only as it is entered. That risk is taken only for tight loops.
	return count_register != NO_REGISTER || !outline->steps[0]->is_volatile;
}

struct recovery_point closed_loop_state(const struct emitter *emitter, int step)
{
	struct recovery_point state = {.step = step, .flags = emitter->streams ? STATE_ENTRY_OPEN : 0};
	if (emitter->count_register != NO_REGISTER) {
		state.spilled = REGISTER_BIT(emitter->count_register);
		state.flags |= STATE_COUNT_IN_REGISTER;
	}
	return state;
}

static struct memory_operand loop_counter(const struct emitter *emitter)
{
	return counter_memory(emitter->first_counter + emitter->step_count - 1);
}

static void emit_copy(struct emitter *emitter, struct memory_operand to, struct memory_operand from,
		      int scratch)
{
	asm_load(inserted(emitter), scratch, from);
	asm_store(inserted(emitter), to, scratch);
}

static void emit_input(struct emitter *emitter, const struct entry_batch *batch, struct loop_input input,
		       struct memory_operand to)
{
	if (input.reg == NO_REGISTER)
		emit_copy(emitter, to, at_register(RSP, input.displacement), batch->address);
	else if (emitter->state.spilled & REGISTER_BIT(input.reg))
		emit_copy(emitter, to, spill_memory(input.reg), batch->address);
	else
		asm_store(inserted(emitter), to, input.reg);
}

static void emit_open_entry(struct emitter *emitter)
{
	const struct loop_plan *plan = emitter->streams;
	recorder_emit_room_check(emitter, current_block(emitter)->dead_flags);
	struct entry_batch batch = recorder_open(emitter, 0, NO_REGISTER);
	asm_store(inserted(emitter), at_thread(THREAD_OFFSET(cpu.open_loop)), batch.cursor);
	asm_store_constant_64(inserted(emitter), recorder_field(batch.cursor, 0),
			      (int32_t)arena_offset(plan) + ENTRY_LOOP);
	emit_copy(emitter, recorder_field(batch.cursor, offsetof(struct loop_entry, first_count)),
		  loop_counter(emitter), batch.address);
	batch.bytes = sizeof(struct loop_entry);
	for (int i = 0; i < plan->input_count; i++, batch.bytes += sizeof(uint64_t))
		emit_input(emitter, &batch, plan->inputs[i], recorder_field(batch.cursor, batch.bytes));
	batch.ends_open = true;
	recorder_close(emitter, &batch);
	emitter_restore(emitter, batch.address);
}

static void emit_complete_entry(struct emitter *emitter)
{
	int entry = emitter_borrow(emitter, 0, 0);
	asm_load(inserted(emitter), entry, at_thread(THREAD_OFFSET(cpu.open_loop)));
	struct memory_operand last_count = recorder_field(entry, offsetof(struct loop_entry, last_count));
	if (emitter->count_register != NO_REGISTER) {
		asm_store(inserted(emitter), last_count, emitter->count_register);
	} else {
		int scratch = emitter_borrow(emitter, 0, 0);
		emit_copy(emitter, last_count, loop_counter(emitter), scratch);
		emitter_restore(emitter, scratch);
	}
	if (unfinished_steps(&emitter->state))
		asm_store_constant_32(inserted(emitter),
				      recorder_field(entry, offsetof(struct loop_entry, extra_steps)),
				      unfinished_steps(&emitter->state));
	emitter->state.flags &= ~STATE_ENTRY_OPEN;
	emitter_restore(emitter, entry);
}

void closed_loop_emit_start(struct emitter *emitter, int padding)
{
	if (emitter->streams) {
		emit_open_entry(emitter);
		process.data->counters[emitter->streams->entry_counter].inserted = emitter->inserted_count;
	}
	if (emitter->count_register != NO_REGISTER) {
		emitter_spill(emitter, emitter->count_register);
		asm_load(inserted(emitter), emitter->count_register, loop_counter(emitter));
	}
	emitter->state = closed_loop_state(emitter, 0);
	unsigned used = registers_used(emitter->steps, emitter->step_count),
		 free = ALL_REGISTERS & ~(used | emitter->state.spilled);
	if (emitter->version == VERSION_TRACED && free && !(free & emitter->saved)) // for the tests to borrow
		emitter_save(emitter, highest_register(free));
	asm_nops(inserted(emitter), padding);
	emitter->loop_offset = emitter->assembler.size;
	emitter->inserted_count = 0;
	emitter->way_offset = emitter->loop_offset;
	// From the second iteration on, the loop has changed these registers since they were saved.
	emitter->saved &= ~used;
}

void closed_loop_emit_count(struct emitter *emitter)
{
	asm_lea(inserted(emitter), emitter->count_register, at_register(emitter->count_register, 1));
	emitter->inserted_count--; // it depends on no memory, so the estimate prices it by `is_tight`
	process.data->counters[emitter->first_counter + emitter->state.step].is_tight = true;
	emitter->state.flags |= STATE_COUNTED;
}

void closed_loop_emit_leave(struct emitter *emitter)
{
	if (emitter->streams)
		emit_complete_entry(emitter);
	if (emitter->count_register == NO_REGISTER)
		return;
	asm_store(inserted(emitter), loop_counter(emitter), emitter->count_register);
	emitter_flag_counter(emitter, emitter->first_counter + emitter->step_count - 1);
	emitter->state.flags &= ~STATE_COUNT_IN_REGISTER;
	trigger_emit_for_loop(emitter);
	emitter_restore(emitter, emitter->count_register);
}

void closed_loop_emit_end(struct emitter *emitter, const struct instruction *last)
{
	struct assembler *a = &emitter->assembler;
	if (!(emitter->state.flags & STATE_COUNTED))
		emitter_count(emitter, emitter->dead_flags_after);
	trigger_emit_trampoline(emitter, true);
	emitter_record_inserted(emitter);
	bool repeats_if_taken = emitter->steps[0]->pc != instruction_end(last);
	int condition = last->shape->flow == FLOW_BRANCH ? branch_condition(last) ^ !repeats_if_taken
							 : CONDITION_ALWAYS;
	asm_jump_back(programs(emitter), condition, a->origin + emitter->loop_offset);
	emitter->loop_end = a->size;
	if (condition == CONDITION_ALWAYS)
		return;
	emitter->state = repeats_if_taken ? after_passing(emitter) : after_taking(emitter);
	closed_loop_emit_leave(emitter);
	emitter_jump_to(emitter, CONDITION_ALWAYS,
			repeats_if_taken ? instruction_end(last) : instruction_target(last), emitter->state);
}

// A short loop takes longer for each block of code that it has to fetch. That time is the program's, so the
// loop keeps its place, unless what was inserted would take it into one more block.
int closed_loop_alignment(const struct emitter *emitter)
{
	int offset = (int)(emitter->steps[0]->pc % FETCH_BYTES), length = 0;
	for (int step = 0; step < emitter->step_count; step++)
		length += emitter->steps[step]->length;
	int room = (int)align_up(offset + length, FETCH_BYTES) - (emitter->loop_end - emitter->loop_offset);
	return MAX(MIN(offset, room), 0);
}

#include "instrument/runtime/x86/translate.h"

#include "instrument/runtime/thread.h"
#include "instrument/runtime/x86/branches.h"
#include "instrument/runtime/x86/guard.h"
#include "instrument/runtime/x86/lookup.h"
#include "instrument/runtime/x86/recorder.h"
#include "instrument/runtime/x86/relocate.h"
#include "instrument/runtime/x86/tight_loop.h"
#include "instrument/runtime/x86/units.h"

enum { PATH_ALIGNMENT = 64, HOT_COUNT = 0xff };

static struct recorder recorder;
static struct side_exit side_exits[MAX_STEPS];
static int side_exit_count;

// Leaves for the runtime if the byte has this value. jrcxz reaches only 128 bytes, and should not be taken
// in the common case, so the jump that it takes stands before the fragment's entry.
static void emit_entry_check(struct draft *draft, struct memory byte, uint8_t value, enum exit_reason reason)
{
	const struct block *block = draft_block(draft);
	// In volatile code the flags are dead only once the guard has passed.
	if (block->dead_flags == FLAGS_ALL && !block->is_volatile) {
		asm_compare_byte(inserted(draft), byte, value);
		draft_add_exit(draft, asm_jump(inserted(draft), CONDITION_ZERO), reason, block->pc,
			       draft->state);
		return;
	}
	draft->state.spilled = REGISTER_BIT(RCX);
	draft_add_exit(draft, asm_jump(inserted(draft), CONDITION_ALWAYS), reason, block->pc, draft->state);
	draft->state.spilled = 0;
	draft->entry_offset = draft->assembler.size;
	draft_spill(draft, RCX);
	asm_load_byte(inserted(draft), RCX, byte);
	if (value)
		asm_lea_32(inserted(draft), RCX, at_register(RCX, -value));
	asm_skip_if_rcx_zero(inserted(draft), -(draft->assembler.size + 2));
	// While %rcx is at hand. A second spill would cost more than the count does.
	if (!block->is_volatile)
		draft_count(draft, 0);
	draft_restore(draft, RCX);
}

static void emit_prologue(struct draft *draft)
{
	if (is_path(draft->kind)) {
		lookup_emit_landing(draft);
		draft->entry_offset = draft->assembler.size;
	} else if (draft->kind == FRAGMENT_COLD) {
		emit_entry_check(draft, counter_memory(draft->first_counter), HOT_COUNT, EXIT_HOT);
	} else if (recorder.count) {
		emit_entry_check(draft, at_thread(THREAD_OFFSET(cpu.cursor) + CURSOR_SIGN_BYTE), 0,
				 EXIT_BUFFER_FULL);
	}
}

// The cheap count needs dead flags. Just before an instruction that sets them, it also leaves a compare
// next to its branch.
static int place_to_count(const struct listing *listing)
{
	for (int i = listing->count - 1; i >= 0; i--)
		if (listing->instructions[i].shape->flags_overwritten & FLAGS_OTHER)
			return i;
	return -1;
}

static void emit_body(struct draft *draft, const struct listing *listing, bool is_final)
{
	int count_at = is_final && !(draft->state.flags & MARK_COUNTED) ? place_to_count(listing) : -1;
	// This too should not come between a compare and its branch.
	int save_at = is_final && draft->count_register == NO_REGISTER ? listing->count - 2 : -1;
	for (int i = 0; i < listing->count; i++) {
		const struct instruction *instruction = &listing->instructions[i];
		const struct shape *shape = instruction->shape;
		if (draft->kind == FRAGMENT_TRACED)
			recorder_emit(&recorder, draft, i);
		if (i == count_at)
			draft_count(draft, FLAGS_OTHER);
		if (i == save_at)
			draft_save_kept(draft);
		if (is_rewritten_branch(shape))
			break;
		if (shape->units)
			units_emit_before(draft, shape);
		relocate_instruction(draft, instruction);
		if (shape->units)
			units_emit_after(draft, shape);
	}
}

static bool emit_steps(struct draft *draft)
{
	side_exit_count = 0;
	for (int step = 0; step < draft->step_count; step++) {
		const struct listing *listing = block_listing(draft->steps[step]);
		if (!listing)
			return false;
		if (step)
			draft->state = tight_loop_state(draft, step);
		bool is_final = step == draft->step_count - 1;
		if (is_final && draft->count_register != NO_REGISTER)
			tight_loop_emit_count(draft);
		emit_body(draft, listing, is_final);
		if (is_final && draft->count_register != NO_REGISTER)
			tight_loop_emit_end(draft, listing_last(listing));
		else if (is_final)
			branch_emit_final(draft, listing_last(listing));
		else if (branch_emit_within(draft, listing_last(listing), &side_exits[side_exit_count]))
			side_exit_count++;
	}
	if (draft->count_register != NO_REGISTER)
		draft->inserted_count = 0; // a tight loop's one lea costs next to nothing
	draft_record_inserted(draft);
	for (int i = 0; i < side_exit_count; i++) {
		branch_emit_side_exit(draft, &side_exits[i]);
		draft_record_inserted(draft);
	}
	return true;
}

static void adopt_path(struct fragment *path)
{
	path->landing = path->start;
	for (int step = 0; step < path->step_count; step++) {
		block_add_dependent(path->steps[step], path);
		path->spins |= path->steps[step]->pauses;
	}
	for (int i = 0; i < side_exit_count; i++)
		if (side_exits[i].assumed)
			block_add_dependent(side_exits[i].assumed, path);
}

static bool emit_fragment(struct draft *draft)
{
	if (draft->kind == FRAGMENT_TRACED) {
		const struct listing *listing = block_listing(draft->steps[0]);
		if (!listing)
			return false;
		recorder_plan(&recorder, listing);
	}
	emit_prologue(draft);
	if (draft->steps[0]->is_volatile && !guard_emit(draft))
		return false;
	if (draft->count_register != NO_REGISTER)
		tight_loop_emit_start(draft);
	return emit_steps(draft);
}

struct fragment *translate(enum fragment_kind kind, struct block *const steps[], int step_count)
{
	int count_register = kind == FRAGMENT_LOOP ? tight_loop_register(steps, step_count) : NO_REGISTER;
	int before_body = LANDING_BYTES + (count_register == NO_REGISTER ? 0 : TIGHT_LOOP_START_BYTES);
	struct draft *draft = is_path(kind) ? draft_begin(kind, steps, step_count, PATH_ALIGNMENT,
							  PATH_ALIGNMENT - before_body)
					    : draft_begin(kind, steps, step_count, 1, 0);
	draft->count_register = count_register;
	enum version version = draft_version(draft);
	draft->first_counter =
		step_count > 1 ? blocks_path_counters(steps, step_count) : block_counter(steps[0], version);
	if (!emit_fragment(draft)) {
		blocks_drop_changed(steps, step_count);
		return NULL;
	}
	struct fragment *fragment = draft_finish(draft);
	fragment->spins = steps[0]->pauses;
	if (is_path(kind))
		adopt_path(fragment);
	if (steps[0]->fragments[version])
		fragment_retire(steps[0]->fragments[version]);
	__atomic_store_n(&steps[0]->fragments[version], fragment, __ATOMIC_RELEASE);
	return fragment;
}

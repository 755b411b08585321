#include "runtime/x86/emitter.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/x86/sample_triggers.h"

struct draft *draft_begin(const struct outline *outline, int alignment, int misalignment)
{
	static struct draft draft;
	uintptr_t end = (uintptr_t)code_cache_end(outline->kind);
	uintptr_t origin = align_up(end - misalignment, alignment) + misalignment;
	draft.assembler = (struct assembler){draft.code, (uint8_t *)origin, 0};
	draft.kind = outline->kind;
	draft.version = outline->version;
	draft.steps = outline->steps;
	draft.step_count = outline->step_count;
	draft.first_counter = outline->first_counter;
	draft.first_meter = outline->first_meter;
	draft.is_closed_loop = false;
	draft.streams = NULL;
	draft.excerpt_words = 0;
	draft.count_register = NO_REGISTER;
	draft.state = (struct mark){0};
	draft.saved = KEPT_REGISTERS;
	draft.entry_offset = draft.inserted_count = draft.mark_count = draft.exit_count =
		draft.literal_count = 0;
	return &draft;
}

static struct assembler *mark_here(struct draft *draft, int origin_flag)
{
	struct mark mark = draft->state;
	mark.code_offset = draft->assembler.size;
	mark.flags |= origin_flag;
	if (draft->mark_count) {
		const struct mark *last = &draft->marks[draft->mark_count - 1];
		int advance = last->flags & MARK_COPIED ? mark.code_offset - last->code_offset : 0;
		if (last->flags == mark.flags && last->spilled == mark.spilled && last->step == mark.step &&
		    last->pc_offset + advance == mark.pc_offset)
			return &draft->assembler;
	}
	if (draft->mark_count == MAX_MARKS || draft->assembler.size > MAX_FRAGMENT_BYTES - 2 * PAGE_BYTES)
		fatal("a translation grew too long; please report this");
	draft->marks[draft->mark_count++] = mark;
	return &draft->assembler;
}

struct assembler *inserted(struct draft *draft)
{
	draft->inserted_count++;
	return mark_here(draft, MARK_INSERTED);
}

struct assembler *programs(struct draft *draft)
{
	return mark_here(draft, 0);
}

void draft_copy(struct draft *draft, const uint8_t *bytes, int length)
{
	struct assembler *a = mark_here(draft, MARK_COPIED);
	__builtin_memcpy(a->code + a->size, bytes, MAX_INSTRUCTION_BYTES); // quicker than the exact length
	a->size += length;
}

struct memory spill_memory(int reg)
{
	return at_thread(CPU_SPILLS + reg * (int)sizeof(uint64_t));
}

void draft_save(struct draft *draft, int reg)
{
	if (!((draft->saved | draft->state.spilled) & REGISTER_BIT(reg)))
		asm_store(inserted(draft), spill_memory(reg), reg);
	draft->saved |= REGISTER_BIT(reg);
}

void draft_save_kept(struct draft *draft)
{
	draft_save(draft, RCX);
	draft_save(draft, R11);
}

void draft_note_copied(struct draft *draft, const struct shape *shape)
{
	// A write that the decoder took for a read would corrupt the program, and a spare store costs little.
	draft->saved &= ~shape->registers_used;
	draft->state.spilled &= ~shape->registers_replaced;
}

void draft_spill(struct draft *draft, int reg)
{
	draft_save(draft, reg);
	draft->state.spilled |= REGISTER_BIT(reg);
}

int draft_borrow(struct draft *draft, unsigned in_use, unsigned unwelcome)
{
	unsigned choice = ALL_REGISTERS & ~(in_use | draft->state.spilled | REGISTER_BIT(RSP));
	if (choice & ~unwelcome)
		choice &= ~unwelcome;
	if (choice & draft->saved) // which spares a store
		choice &= draft->saved;
	int reg = highest_register(choice);
	draft_spill(draft, reg);
	return reg;
}

void draft_restore(struct draft *draft, int reg)
{
	asm_load(inserted(draft), reg, spill_memory(reg));
	draft->state.spilled &= ~REGISTER_BIT(reg);
}

void draft_restore_all(struct draft *draft)
{
	// The spills stay valid throughout, so one mark serves. %r11 comes last, as it may hold the pc.
	for (unsigned left = draft->state.spilled; left; left &= left - 1)
		asm_load(inserted(draft), __builtin_ctz(left), spill_memory(__builtin_ctz(left)));
	draft->state.spilled = 0;
}

void draft_add_exit(struct draft *draft, int jump, int reason, uintptr_t pc, struct mark state)
{
	draft->exits[draft->exit_count++] = (struct draft_exit){jump, reason, pc, state};
}

void draft_jump_to(struct draft *draft, int condition, uintptr_t pc, struct mark taken)
{
	draft_save_kept(draft);
	int last_byte = (int)(((uintptr_t)asm_here(&draft->assembler) + asm_jump_bytes(condition) - 1) %
			      ATOMIC_BYTES);
	if (last_byte < 3)
		asm_nops(programs(draft), 3 - last_byte);
	draft_add_exit(draft, asm_jump(programs(draft), condition), EXIT_LINK, pc, taken);
}

int draft_jump_unless_rcx_zero(struct draft *draft)
{
	asm_skip_if_rcx_zero(inserted(draft), asm_jump_bytes(CONDITION_ALWAYS));
	return asm_jump(inserted(draft), CONDITION_ALWAYS);
}

void draft_push_address(struct draft *draft, uintptr_t address)
{
	if (fits_32_bits((int64_t)address))
		asm_push_constant(programs(draft), (int32_t)address);
	else // two 32-bit stores would stall the return that loads them
		draft->literals[draft->literal_count++] =
			(struct draft_literal){asm_push_literal(programs(draft)), address};
}

struct memory counter_memory(uint32_t counter)
{
	return at_thread((int32_t)(THREAD_COUNTERS_OFFSET + counter * sizeof(int64_t)));
}

void draft_flag_counter(struct draft *draft, uint32_t counter)
{
	if (counts_are_flagged())
		asm_store_constant_8(
			inserted(draft),
			at_thread(THREAD_OFFSET(counts.flags) + (int32_t)(counter / COUNTERS_PER_FLAG)), 1);
}

static void emit_increment(struct draft *draft, struct memory counter, int dead_flags)
{
	if (dead_flags & FLAGS_OTHER) {
		asm_increment(inserted(draft), counter);
		draft->state.flags |= MARK_COUNTED;
		meter_emit_with_flags(draft);
		return;
	}
	bool is_borrowed = !(draft->state.spilled & REGISTER_BIT(RCX));
	draft_spill(draft, RCX);
	asm_load(inserted(draft), RCX, counter);
	asm_lea(inserted(draft), RCX, at_register(RCX, 1));
	asm_store(inserted(draft), counter, RCX);
	draft->state.flags |= MARK_COUNTED;
	meter_emit_in_rcx(draft);
	if (is_borrowed)
		draft_restore(draft, RCX);
}

void draft_count(struct draft *draft, int dead_flags)
{
	uint32_t counter = draft->first_counter + draft->state.step;
	emit_increment(draft, counter_memory(counter), dead_flags);
	draft_flag_counter(draft, counter);
}

void draft_record_inserted(const struct draft *draft)
{
	process.data->counters[draft->first_counter + draft->state.step].inserted = draft->inserted_count;
}

//	(restore what is spilled)
//	mov	$exit, %gs:exit
//	jmp	*%gs:leave_cache
static void emit_stub(struct draft *draft, const struct draft_exit *planned)
{
	struct assembler *a = &draft->assembler;
	struct exit *exit = arena_allocate(sizeof(*exit));
	*exit = (struct exit){.pc = planned->pc,
			      .jump = code_cache_offset(a->origin + planned->jump),
			      .stub = code_cache_offset(asm_here(a)),
			      .reason = planned->reason,
			      .version = draft->version};
	asm_resolve(a, planned->jump, asm_here(a));
	draft->state = planned->state;
	if (!exit_needs_recovery(planned->reason))
		draft_restore_all(draft);
	asm_store_constant_32(inserted(draft), at_thread(CPU_EXIT), arena_offset(exit));
	asm_jump_via(inserted(draft), at_thread(THREAD_OFFSET(cpu.arch.leave_cache)));
}

struct fragment *draft_finish(struct draft *draft)
{
	struct assembler *a = &draft->assembler;
	for (int i = 0; i < draft->exit_count; i++)
		emit_stub(draft, &draft->exits[i]);
	if (draft->literal_count)
		asm_nops(a, (int)(-(uintptr_t)asm_here(a) % sizeof(uint64_t)));
	for (const struct draft_literal *literal = draft->literals;
	     literal < draft->literals + draft->literal_count; literal++) {
		asm_resolve(a, literal->use, asm_here(a));
		asm_bytes(a, &literal->value, sizeof(literal->value));
	}

	size_t step_bytes = draft->step_count * sizeof(struct block *),
	       mark_bytes = draft->mark_count * sizeof(struct mark);
	struct fragment *fragment = arena_allocate(sizeof(*fragment) + step_bytes + mark_bytes);
	*fragment = (struct fragment){.start = a->origin,
				      .first_counter = draft->first_counter,
				      .first_meter = draft->first_meter,
				      .has_streams = draft->streams,
				      .entry_offset = draft->entry_offset,
				      .size = a->size,
				      .mark_count = draft->mark_count,
				      .step_count = draft->step_count,
				      .kind = draft->kind,
				      .version = draft->version,
				      .is_closed_loop = draft->is_closed_loop,
				      .is_tight = draft->count_register != NO_REGISTER,
				      .count_register = draft->count_register};
	memcpy(fragment->steps, draft->steps, step_bytes);
	memcpy(fragment_marks(fragment), draft->marks, mark_bytes);
	code_cache_add(fragment, draft->code);
	return fragment;
}

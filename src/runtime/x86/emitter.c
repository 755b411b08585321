#include "runtime/x86/emitter.h"

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/x86/sample_triggers.h"

static uint8_t *leave_with_exit_in_r11;

static void emit_jump_to_runtime(struct assembler *a)
{
	asm_jump_via(a, at_thread(THREAD_OFFSET(cpu.arch.leave_cache)));
}

uint8_t *emitter_init(uint8_t *code)
{
	struct assembler a = {code, code, 0};
	leave_with_exit_in_r11 = code;
	asm_store_32(&a, at_thread(CPU_EXIT), R11);
	asm_load(&a, R11, spill_memory(R11));
	emit_jump_to_runtime(&a);
	return asm_here(&a);
}

struct emitter *emitter_begin(const struct fragment_outline *outline, int alignment, int misalignment)
{
	static struct emitter emitter;
	uintptr_t end = (uintptr_t)code_cache_end(outline->kind);
	uintptr_t origin = align_up(end - misalignment, alignment) + misalignment;
	emitter.assembler = (struct assembler){emitter.code, (uint8_t *)origin, 0};
	emitter.kind = outline->kind;
	emitter.version = outline->version;
	emitter.steps = outline->steps;
	emitter.step_count = outline->step_count;
	emitter.first_counter = outline->first_counter;
	emitter.first_trigger = outline->first_trigger;
	emitter.is_closed_loop = false;
	emitter.streams = NULL;
	emitter.dead_flags_after = emitter.excerpt_words = emitter.short_jump_end = 0;
	emitter.count_register = NO_REGISTER;
	emitter.state = (struct recovery_point){0};
	emitter.saved = KEPT_REGISTERS;
	emitter.parked = PARKABLE_REGISTERS & ~blocks_registers_used(outline->steps, outline->step_count);
	emitter.entry_offset = emitter.reload_bytes = emitter.inserted_count = emitter.way_offset =
		emitter.point_count = emitter.exit_count = emitter.literal_count = 0;
	return &emitter;
}

static struct assembler *add_point(struct emitter *emitter, int origin_flag)
{
	struct recovery_point point = emitter->state;
	point.code_offset = emitter->assembler.size;
	point.flags |= origin_flag;
	point.spilled |= emitter->parked;
	if (emitter->point_count) {
		const struct recovery_point *last = &emitter->points[emitter->point_count - 1];
		int advance = last->flags & STATE_COPIED ? point.code_offset - last->code_offset : 0;
		if (last->flags == point.flags && last->spilled == point.spilled &&
		    last->step == point.step && last->pc_offset + advance == point.pc_offset)
			return &emitter->assembler;
	}
	if (emitter->point_count == MAX_RECOVERY_POINTS ||
	    emitter->assembler.size > MAX_FRAGMENT_BYTES - 2 * PAGE_BYTES)
		fatal("a translation grew too long; please report this");
	emitter->points[emitter->point_count++] = point;
	return &emitter->assembler;
}

struct assembler *inserted(struct emitter *emitter)
{
	emitter->inserted_count++;
	return add_point(emitter, STATE_INSERTED);
}

struct assembler *programs(struct emitter *emitter)
{
	return add_point(emitter, 0);
}

void emitter_copy(struct emitter *emitter, const uint8_t *bytes, int length)
{
	struct assembler *a = add_point(emitter, STATE_COPIED);
	__builtin_memcpy(a->code + a->size, bytes, MAX_INSTRUCTION_BYTES); // quicker than the exact length
	a->size += length;
}

struct memory_operand spill_memory(int reg)
{
	return at_thread(CPU_SPILLS + reg * (int)sizeof(uint64_t));
}

void emitter_save(struct emitter *emitter, int reg)
{
	if (!((emitter->saved | emitter->state.spilled) & REGISTER_BIT(reg)))
		asm_store(inserted(emitter), spill_memory(reg), reg);
	emitter->saved |= REGISTER_BIT(reg);
}

void emitter_save_kept(struct emitter *emitter)
{
	emitter_save(emitter, RCX);
	emitter_save(emitter, R11);
}

void emitter_note_copied(struct emitter *emitter, const struct shape *shape)
{
	// A write that the decoder took for a read would corrupt the program, and a spare store costs little.
	emitter->saved &= ~shape->registers_used;
	emitter->state.spilled &= ~shape->registers_replaced;
}

void emitter_spill(struct emitter *emitter, int reg)
{
	emitter_save(emitter, reg);
	emitter->state.spilled |= REGISTER_BIT(reg);
}

int emitter_borrow(struct emitter *emitter, unsigned in_use, unsigned unwelcome)
{
	unsigned choice = ALL_REGISTERS & ~(in_use | emitter->state.spilled | REGISTER_BIT(RSP));
	if (choice & emitter->parked)
		choice &= emitter->parked;
	if (choice & ~unwelcome)
		choice &= ~unwelcome;
	if (choice & emitter->saved) // which spares a store
		choice &= emitter->saved;
	int reg = highest_register(choice);
	emitter_spill(emitter, reg);
	return reg;
}

void emitter_restore(struct emitter *emitter, int reg)
{
	if (!(emitter->parked & REGISTER_BIT(reg)))
		asm_load(inserted(emitter), reg, spill_memory(reg));
	emitter->state.spilled &= ~REGISTER_BIT(reg);
}

void emitter_restore_all(struct emitter *emitter)
{
	// The spills stay valid throughout, so one recovery point serves. %r11 comes last, as it may hold the
	// pc.
	for (unsigned left = emitter->state.spilled & ~emitter->parked; left; left &= left - 1)
		asm_load(inserted(emitter), __builtin_ctz(left), spill_memory(__builtin_ctz(left)));
	emitter->state.spilled = 0;
}

void emitter_mark_entry(struct emitter *emitter)
{
	int start = emitter->assembler.size;
	emitter->state = (struct recovery_point){.spilled = REGISTER_BIT(R11)};
	emitter_restore(emitter, R11);
	emitter->entry_offset = emitter->assembler.size;
	emitter->reload_bytes = emitter->entry_offset - start;
	emitter->inserted_count = 0; // an indirect branch is charged for the landing that it comes through
	emitter->way_offset = emitter->entry_offset;
}

void emitter_add_exit(struct emitter *emitter, int jump, int reason, uintptr_t pc,
		      struct recovery_point state)
{
	emitter->exits[emitter->exit_count++] = (struct pending_exit){jump, reason, pc, state};
}

void emitter_jump_to(struct emitter *emitter, int condition, uintptr_t pc, struct recovery_point taken)
{
	emitter_save_kept(emitter);
	int last_byte = (int)(((uintptr_t)asm_here(&emitter->assembler) + asm_jump_bytes(condition) - 1) %
			      ATOMIC_BYTES);
	if (last_byte < 3)
		asm_nops(programs(emitter), 3 - last_byte);
	emitter_add_exit(emitter, asm_jump(programs(emitter), condition), EXIT_LINK, pc, taken);
}

int emitter_jump_unless_rcx_zero(struct emitter *emitter)
{
	asm_skip_if_rcx_zero(inserted(emitter), asm_jump_bytes(CONDITION_ALWAYS));
	return asm_jump(inserted(emitter), CONDITION_ALWAYS);
}

void emitter_push_address(struct emitter *emitter, uintptr_t address)
{
	if (fits_32_bits((int64_t)address))
		asm_push_constant(programs(emitter), (int32_t)address);
	else // two 32-bit stores would stall the return that loads them
		emitter->literals[emitter->literal_count++] =
			(struct pending_literal){asm_push_literal(programs(emitter)), address};
}

struct memory_operand counter_memory(uint32_t counter)
{
	return at_thread((int32_t)(THREAD_COUNTERS_OFFSET + counter * sizeof(int64_t)));
}

void emitter_flag_counter(struct emitter *emitter, uint32_t counter)
{
	if (counts_are_flagged())
		asm_store_constant_8(
			inserted(emitter),
			at_thread(THREAD_OFFSET(counts.flags) + (int32_t)(counter / COUNTERS_PER_FLAG)), 1);
}

static void emit_increment(struct emitter *emitter, struct memory_operand counter, int dead_flags)
{
	if (dead_flags & FLAGS_OTHER) {
		asm_increment(inserted(emitter), counter);
		emitter->state.flags |= STATE_COUNTED;
		trigger_emit_with_flags(emitter);
		return;
	}
	// Only %rcx can be tested without flags.
	bool is_borrowed = !(emitter->state.spilled & REGISTER_BIT(RCX));
	int scratch = is_borrowed && !trigger_counts_down(emitter) ? emitter_borrow(emitter, 0, 0) : RCX;
	emitter_spill(emitter, scratch);
	asm_load(inserted(emitter), scratch, counter);
	asm_lea(inserted(emitter), scratch, at_register(scratch, 1));
	asm_store(inserted(emitter), counter, scratch);
	emitter->state.flags |= STATE_COUNTED;
	trigger_emit_in_rcx(emitter);
	if (is_borrowed)
		emitter_restore(emitter, scratch);
}

void emitter_count(struct emitter *emitter, int dead_flags)
{
	uint32_t counter = emitter->first_counter + emitter->state.step;
	emit_increment(emitter, counter_memory(counter), dead_flags);
	emitter_flag_counter(emitter, counter);
}

void emitter_record_inserted(const struct emitter *emitter)
{
	struct counter_record *counter =
		&process.data->counters[emitter->first_counter + emitter->state.step];
	counter->inserted = emitter->inserted_count;
	counter->code_bytes = emitter->assembler.size - emitter->way_offset;
	counter->repeats = emitter->kind == FRAGMENT_LOOP && emitter->state.step == emitter->step_count - 1;
}

//	(restore what is spilled)		or, in half the bytes:
//	mov	$exit, %gs:exit			mov	$exit, %r11d
//	jmp	*%gs:leave_cache		jmp	leave_with_exit_in_r11
static void emit_stub(struct emitter *emitter, const struct pending_exit *planned)
{
	struct assembler *a = &emitter->assembler;
	struct exit *exit = arena_allocate(sizeof(*exit));
	*exit = (struct exit){.pc = planned->pc,
			      .jump = code_cache_offset(a->origin + planned->jump),
			      .stub = code_cache_offset(asm_here(a)),
			      .reason = planned->reason,
			      .version = emitter->version,
			      .is_cold = emitter->kind == FRAGMENT_COLD,
			      .has_parked = emitter->parked};
	asm_resolve(a, planned->jump, asm_here(a));
	emitter->state = planned->state;
	if (!exit_needs_recovery(planned->reason))
		emitter_restore_all(emitter);
	if (emitter->parked & ~emitter->state.spilled) {
		asm_move_constant(inserted(emitter), R11, arena_offset(exit));
		asm_resolve(a, asm_jump(inserted(emitter), CONDITION_ALWAYS), leave_with_exit_in_r11);
	} else {
		asm_store_constant_32(inserted(emitter), at_thread(CPU_EXIT), arena_offset(exit));
		emit_jump_to_runtime(inserted(emitter));
	}
}

struct fragment *emitter_finish(struct emitter *emitter)
{
	struct assembler *a = &emitter->assembler;
	for (int i = 0; i < emitter->exit_count; i++)
		emit_stub(emitter, &emitter->exits[i]);
	if (emitter->literal_count)
		asm_nops(a, (int)(-(uintptr_t)asm_here(a) % sizeof(uint64_t)));
	for (const struct pending_literal *literal = emitter->literals;
	     literal < emitter->literals + emitter->literal_count; literal++) {
		asm_resolve(a, literal->use, asm_here(a));
		asm_bytes(a, &literal->value, sizeof(literal->value));
	}

	size_t step_bytes = emitter->step_count * sizeof(struct block *),
	       point_bytes = emitter->point_count * sizeof(struct recovery_point);
	struct fragment *fragment = arena_allocate(sizeof(*fragment) + step_bytes + point_bytes);
	*fragment = (struct fragment){.start = a->origin,
				      .first_counter = emitter->first_counter,
				      .first_trigger = emitter->first_trigger,
				      .has_streams = emitter->streams,
				      .entry_offset = emitter->entry_offset,
				      .reload_bytes = emitter->reload_bytes,
				      .size = a->size,
				      .point_count = emitter->point_count,
				      .step_count = emitter->step_count,
				      .kind = emitter->kind,
				      .version = emitter->version,
				      .is_closed_loop = emitter->is_closed_loop,
				      .is_tight = emitter->count_register != NO_REGISTER,
				      .count_register = emitter->count_register};
	memcpy(fragment->steps, emitter->steps, step_bytes);
	memcpy(fragment_points(fragment), emitter->points, point_bytes);
	code_cache_add(fragment, emitter->code);
	return fragment;
}

#include "runtime/signals/recover.h"

#include "runtime/base/base.h"

extern const char __ehdr_start[] __attribute__((visibility("hidden"))),
	etext[] __attribute__((visibility("hidden")));

static bool is_between(uintptr_t address, const char *start, const char *end)
{
	return address >= (uintptr_t)start && address < (uintptr_t)end;
}

enum thread_location find_location(const struct thread *thread, const struct signal_context *context)
{
	uintptr_t pc = context_pc(context);
	if (code_cache_holds(pc))
		return fragment_at(pc) ? IN_FRAGMENT : IN_RUNTIME;
	if (is_between(pc, resume_start, resume_end))
		return IN_RESUME;
	if (is_between(pc, guest_syscall_start, guest_syscall_end))
		return BEFORE_SYSCALL;
	if (pc == (uintptr_t)guest_syscall_end)
		return AFTER_SYSCALL;
	if (is_between(pc, __ehdr_start, etext) ||
	    thread_is_on_runtime_stack(thread, context_stack_pointer(context)))
		return IN_RUNTIME;
	return IN_NATIVE_CODE;
}

static void take_back_units(struct thread *thread, struct block *block, enum version version)
{
	int64_t units = cpu_unfinished_units(&thread->cpu, block);
	thread_add_to_counter(thread, block_counter(block->units, version), -units);
}

// Counters count whole blocks. So a block that was interrupted after 3 of its 10 instructions is counted
// once, and a block of its last 7 instructions is counted -1 times.
static void correct_counts(struct thread *thread, const struct fragment *fragment,
			   const struct recovery_point *point, int done_bytes)
{
	struct block *block = fragment->steps[point->step];
	enum version version = fragment->version;
	bool is_counted = point->flags & STATE_COUNTED;
	if (point->flags & STATE_UNITS_COUNTED)
		take_back_units(thread, block, version);
	if (!is_counted && point->step == 0 && done_bytes == 0)
		return;
	// Even a run that was counted may have been interrupted before it set its flag.
	thread_add_to_counter(thread, fragment->first_counter + point->step, !is_counted);
	struct block *remainder = done_bytes < block->length ? block_remainder(block, done_bytes) : NULL;
	if (remainder)
		thread_add_to_counter(thread, block_counter(remainder, version), -1);
}

static int64_t *loop_count(struct thread *thread, const struct fragment *loop)
{
	return &thread_counters(thread)[loop->first_counter + loop->step_count - 1];
}

static void store_loop_count(struct thread *thread, const struct fragment *loop, int64_t count)
{
	thread_add_to_counter(thread, loop->first_counter + loop->step_count - 1,
			      count - *loop_count(thread, loop));
}

void save_loop_count(struct thread *thread, const struct signal_context *context)
{
	const struct fragment *fragment = fragment_at(context_pc(context));
	if (fragment_point_at(fragment, context_pc(context))->flags & STATE_COUNT_IN_REGISTER)
		store_loop_count(thread, fragment,
				 (int64_t)context_register(context, fragment->count_register));
}

bool must_reenter(uintptr_t address)
{
	const struct fragment *fragment = fragment_at(address);
	if (fragment->is_closed_loop && (fragment->is_retired || fragment->steps[0]->is_volatile))
		return true;
	// A batch of entries can stay open from one of the program's instructions to the next.
	const struct recovery_point *point = fragment_point_at(fragment, address);
	bool has_borrowed = (point->spilled & ~PARKABLE_REGISTERS) && !fragment->is_closed_loop;
	return fragment->version == VERSION_TRACED &&
	       ((point->flags & (STATE_INSERTED | STATE_ENTRY_OPEN)) || has_borrowed);
}

static void complete_entries(struct thread *thread, const struct fragment *fragment,
			     const struct recovery_point *point)
{
	const struct block *block = fragment->steps[point->step];
	struct string_entry *end = (struct string_entry *)(thread->buffer.bytes + thread->cpu.cursor);
	for (struct string_entry *string = end - block->repeats; string < end; string++)
		string->last_count = cpu_unfinished_units(&thread->cpu, block);
	if (block->repeats)
		return;
	struct loop_entry *entry = (struct loop_entry *)(thread->buffer.bytes + thread->cpu.open_loop);
	entry->last_count = *loop_count(thread, fragment);
	entry->extra_steps = unfinished_steps(point);
}

static int bytes_done(const struct fragment *fragment, const struct recovery_point *point, uintptr_t address)
{
	if (point->flags & (STATE_AT_TARGET | STATE_PC_IN_REGISTER))
		return fragment->steps[point->step]->length;
	int copied = (int)(address - (uintptr_t)fragment->start) - point->code_offset;
	return point->pc_offset + (point->flags & STATE_COPIED ? copied : 0);
}

static uintptr_t programs_pc(const struct fragment *fragment, const struct recovery_point *point,
			     uintptr_t address, const struct cpu *cpu)
{
	const struct block *block = fragment->steps[point->step];
	if (point->flags & STATE_PC_IN_REGISTER)
		return cpu_branch_target(cpu);
	return point->flags & STATE_AT_TARGET ? block_target(block)
					      : block->pc + bytes_done(fragment, point, address);
}

struct fragment_position position_at(const struct cpu *cpu, uintptr_t address)
{
	const struct fragment *fragment = fragment_at(address);
	const struct recovery_point *point = fragment_point_at(fragment, address);
	struct fragment_position position = {fragment, point,
					     .top = cpu_unwind_registers(cpu, point->spilled)};
	position.top.pc = programs_pc(fragment, point, address, cpu);
	// In a landing, the branch that was taken is another fragment's.
	bool is_in_landing =
		fragment->kind == FRAGMENT_LANDING || address < (uintptr_t)fragment_entry(fragment);
	int steps_done =
		point->step + (!is_in_landing && (point->flags & (STATE_AT_TARGET | STATE_PC_IN_REGISTER)));
	for (int step = 0; step < steps_done; step++)
		position.depth += block_depth_change(fragment->steps[step]);
	return position;
}

void recover_from_fragment(struct thread *thread, uintptr_t address)
{
	struct cpu *cpu = &thread->cpu;
	const struct fragment *fragment = fragment_at(address);
	const struct recovery_point *point = fragment_point_at(fragment, address);
	if (point->flags & STATE_COUNT_IN_REGISTER)
		store_loop_count(thread, fragment, (int64_t)cpu_register(cpu, fragment->count_register));
	cpu->pc = programs_pc(fragment, point, address, cpu);
	cpu_restore_spilled(cpu, point->spilled);
	if (point->flags & STATE_ENTRY_OPEN)
		complete_entries(thread, fragment, point);
	runtime_lock();
	correct_counts(thread, fragment, point, bytes_done(fragment, point, address));
	runtime_unlock();
}

void recover_state(struct thread *thread, const struct signal_context *context, enum thread_location location)
{
	if (location == IN_RESUME)
		return;
	context_to_cpu(&thread->cpu, context);
	if (location == IN_FRAGMENT)
		recover_from_fragment(thread, context_pc(context));
}

// An interrupt is taken when an instruction retires, so the time belongs to the one before `address`. At a
// fragment's entry that was a branch of the program's.
struct tick_sample sample_at(uintptr_t address)
{
	const struct fragment *fragment = fragment_at(address);
	bool is_entry =
		address == (uintptr_t)fragment->start || address == (uintptr_t)fragment_entry(fragment);
	const struct recovery_point *point = fragment_point_at(fragment, is_entry ? address : address - 1);
	return (struct tick_sample){
		.block = fragment->steps[point->step], .step = point->step, .is_spinning = fragment->spins};
}

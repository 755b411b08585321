#include "runtime/translation/dispatch.h"

#include "runtime/base/base.h"
#include "runtime/process/native.h"
#include "runtime/process/syscalls.h"
#include "runtime/process/thread.h"
#include "runtime/signals/recover.h"
#include "runtime/translation/code_map.h"
#include "runtime/translation/superblocks.h"

bool dispatch_is_out_of_room(void)
{
	return code_cache_nearly_full() || arena_nearly_full() || blocks_nearly_exhausted() ||
	       code_map_overflowed();
}

static struct fragment *fragment_of(const struct exit *exit)
{
	return fragment_at((uintptr_t)code_cache_address(exit->stub));
}

static void note_way(const struct exit *exit)
{
	if (!exit->is_cold)
		return;
	struct block *block = fragment_of(exit)->steps[0];
	block->was_passed |= exit->pc == block_end(block);
	block->was_taken |= exit->pc == block_target(block);
}

// The pair makes the runtime's growth in between the thread's own.
static void begin_translating(struct thread *thread)
{
	runtime_lock();
	thread->sampler.unsampled_own_bytes -= residency_own_bytes();
}

static void end_translating(struct thread *thread)
{
	thread->sampler.unsampled_own_bytes += residency_own_bytes();
	runtime_unlock();
}

static void promote(struct thread *thread, const struct exit *exit)
{
	struct fragment *cold = fragment_of(exit);
	bool is_new_loop = false;
	begin_translating(thread);
	if (dispatch_is_out_of_room()) {
		fragment_retire(cold);
	} else if (!cold->is_retired) {
		struct block *steps[MAX_STEPS];
		struct superblock_choice choice =
			superblock_choose(steps, cold->steps[0], cold->version, thread_counters(thread));
		translate_superblock(steps, choice, cold->version);
		is_new_loop = choice.loops;
	}
	end_translating(thread);
	// A new phase of the program has begun, and may have arrays of its own.
	if (is_new_loop && cold->version == VERSION_FAST)
		schedule_wake(thread);
}

static void forget_changed_code(const struct exit *exit)
{
	struct fragment *fragment = fragment_of(exit);
	runtime_lock();
	blocks_drop_changed(fragment->steps, fragment->step_count);
	fragment_retire(fragment);
	runtime_unlock();
}

static void handle_exit_within_block(struct thread *thread, const struct exit *exit)
{
	uintptr_t stub = (uintptr_t)code_cache_address(exit->stub);
	struct fragment_position position = position_at(&thread->cpu, stub);
	recover_from_fragment(thread, stub);
	if (exit->reason == EXIT_TRIGGER) {
		path_sampler_trigger_is_due(thread, &position);
		return;
	}
	if (exit->reason == EXIT_HIT)
		path_sampler_hit_is_due(thread, &position);
	path_sampler_check_loop(thread, &position);
	address_buffer_drain(thread);
}

static void handle_exit(struct thread *thread, const struct exit *exit)
{
	thread->cpu.pc = exit->pc;
	switch ((enum exit_reason)exit->reason) {
	case EXIT_LINK:
		break;
	case EXIT_SYSCALL:
		thread->syscall_stub = (uintptr_t)code_cache_address(exit->stub);
		syscall_handle(thread);
		break;
	case EXIT_HOT:
		promote(thread, exit);
		break;
	case EXIT_BUFFER_FULL:
	case EXIT_TRIGGER:
	case EXIT_HIT:
		handle_exit_within_block(thread, exit);
		break;
	case EXIT_ALLOCATOR:
		recover_from_fragment(thread, (uintptr_t)code_cache_address(exit->stub));
		allocators_serve_hook(thread);
		break;
	case EXIT_CODE_CHANGED:
		forget_changed_code(exit);
		break;
	case EXIT_REGION_MARK:
		regions_mark(thread);
		break;
	case EXIT_UNSUPPORTED:
		leave_translator(thread, ESCAPE_INSTRUCTION);
		break;
	default:
		handle_arch_exit(thread, exit->reason);
		break;
	}
}

// The fast version often runs too briefly for its code to become hot, so it starts with a superblock wherever
// the traced version has one.
static struct fragment *translate_first(struct block *block, enum version version)
{
	const struct fragment *traced = block->fragments[VERSION_TRACED];
	if (!traced || !is_superblock(traced->kind))
		return translate_block(block, version);
	struct block *steps[MAX_STEPS];
	struct superblock_choice choice =
		superblock_choose(steps, block, version, thread_counters(current_thread()));
	return translate_superblock(steps, choice, version);
}

// Returns NULL with `escape` left at ESCAPE_NONE where `pc` holds no code. Hold the lock.
static struct fragment *find_or_translate(uintptr_t pc, enum version version, enum escape_reason *escape)
{
	for (;;) {
		if (dispatch_is_out_of_room()) {
			*escape = ESCAPE_LIMIT;
			return NULL;
		}
		enum block_failure failure;
		struct block *block = block_get(pc, &failure);
		if (!block) {
			*escape = failure == BLOCK_UNKNOWN_INSTRUCTION || is_emulated_by_kernel(pc)
					  ? ESCAPE_INSTRUCTION
					  : ESCAPE_NONE;
			return NULL;
		}
		struct fragment *fragment = block->fragments[version];
		if (!fragment)
			fragment = translate_first(block, version);
		if (fragment)
			return fragment;
	}
}

// `link` is the exit to link to the fragment, if any; `looked_up` says to let indirect branches find it.
static struct fragment *next_fragment(struct thread *thread, struct exit *link, bool looked_up)
{
	// After a system call there is nothing to change, and threads should not queue for the lock.
	const struct block *block = link || looked_up ? NULL : block_find(thread->cpu.pc);
	struct fragment *fragment =
		block ? __atomic_load_n(&block->fragments[thread->version], __ATOMIC_ACQUIRE) : NULL;
	if (fragment)
		return fragment;

	enum escape_reason escape = ESCAPE_NONE;
	begin_translating(thread);
	uint32_t blocks_before = process.record->block_count;
	fragment = find_or_translate(thread->cpu.pc, thread->version, &escape);
	if (fragment && link && link->version == thread->version) {
		note_way(link);
		fragment_link(link, fragment);
	}
	if (fragment && looked_up)
		lookup_add(fragment);
	bool is_new = fragment && fragment->steps[0]->id >= blocks_before;
	end_translating(thread);
	if (escape != ESCAPE_NONE)
		leave_translator(thread, escape);
	if (is_new)
		path_sampler_new_block(thread, fragment->steps[0]);
	return fragment;
}

static void release_held_signal(struct thread *thread)
{
	struct thread_signals *signals = &thread->signals;
	if (!signals->holds_tick_signal || signals->blocks_tick_signal || thread->cpu.signal_waiting)
		return;
	signals->holds_tick_signal = false;
	signals_queue_to_self(&signals->held);
}

uintptr_t dispatch(struct thread *thread)
{
	uintptr_t excerpt_code = excerpt_is_open(&thread->excerpt) ? excerpt_continue(thread) : 0;
	if (excerpt_code)
		return excerpt_code;
	sampler_enter_runtime(thread);
	bool looked_up = thread->cpu.exit == LOOKUP_EXIT;
	struct exit *exit = thread->cpu.exit && !looked_up ? arena_object(thread->cpu.exit) : NULL;
	thread->cpu.exit = 0;
	if (exit)
		handle_exit(thread, exit);
	release_held_signal(thread);
	if (process.record->is_leaving)
		offer_to_leave(thread);

	const struct fragment *fragment =
		next_fragment(thread, exit && exit->reason == EXIT_LINK ? exit : NULL, looked_up);
	if (thread->signals.group->is_native)
		go_native(thread);
	if (exit && exit_needs_recovery(exit->reason))
		sampler_charge_as_simulation(thread);
	else
		sampler_leave_runtime(thread);
	if (thread->excerpt.due_weight_ns && (excerpt_code = excerpt_begin(thread)))
		return excerpt_code;
	return fragment ? (uintptr_t)fragment_entry(fragment) : thread->cpu.pc;
}

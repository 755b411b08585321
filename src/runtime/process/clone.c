#include "runtime/process/clone.h"

#include <linux/sched.h>

#include "runtime/base/base.h"
#include "runtime/process/exec.h"
#include "runtime/process/native.h"
#include "runtime/process/session_descriptor.h"
#include "runtime/process/syscalls.h"
#include "runtime/process/thread.h"
#include "runtime/recording/line_tags.h"

static bool read_flags(long number, const uint64_t arguments[6], uint64_t *flags)
{
	*flags = number == SYS_clone ? (uint32_t)arguments[0] : 0;
#ifdef SYS_vfork
	if (number == SYS_vfork)
		*flags = CLONE_VM | CLONE_VFORK;
#endif
	return number != SYS_clone3 || guest_copy(flags, (const void *)arguments[0], sizeof(*flags));
}

static long clone_as_program(struct thread *thread, long number, const uint64_t arguments[6],
			     struct thread *child)
{
	sampler_before_syscall(thread);
	long result = clone_into(number, arguments, &child->cpu);
	sampler_after_syscall(thread);
	return result;
}

// During a fork, the child's slot is mapped beside the parent's.
static void allow_second_slot(const struct thread *thread, int sign)
{
	memory_limits_allow(&thread->signals.group->memory_limits, sign * (long)sizeof(struct process_data),
			    0);
}

// The lock keeps other threads from leaving half a translation in the child's copy of the memory.
static long fork_process(struct thread *thread, long number, const uint64_t arguments[6],
			 struct clone_setup setup)
{
	runtime_lock();
	long result = SYSCALL_RESTART;
	allow_second_slot(thread, 1);
	if (process_prepare_fork(&setup.fork_slot)) {
		thread->clone_setup = setup;
		line_tags_before_fork();
		result = clone_as_program(thread, number, arguments, thread);
		process_forked_parent(&setup.fork_slot, result);
		if (result < 0)
			line_tags_stop_sharing(true);
	}
	allow_second_slot(thread, -1);
	runtime_unlock();
	return result;
}

static long start_in_same_memory(struct thread *thread, long number, const uint64_t arguments[6],
				 struct clone_setup setup)
{
	struct thread *child = thread_acquire(thread);
	if (!child)
		return SYSCALL_RESTART;
	child->cpu.registers = thread->cpu.registers;
	child->cpu.pc = thread->cpu.pc;
	child->clone_setup = setup;
	child->borrows_memory = thread->borrows_memory || !(setup.clone_flags & CLONE_THREAD);
	child->is_freed_by_parent = setup.clone_flags & CLONE_VFORK;
	signals_inherit(child, thread, setup.clone_flags);
	regions_thread_created(child, thread);

	long result = clone_as_program(thread, number, arguments, child);
	if (result < 0 || (setup.clone_flags & CLONE_VFORK)) {
		exec_release_scratch(child);
		__atomic_store_n(&child->in_use, false, __ATOMIC_RELEASE);
	}
	return result;
}

long emulate_clone(struct thread *thread, long number, const uint64_t arguments[6])
{
	struct clone_setup setup = {0};
	if (!read_flags(number, arguments, &setup.clone_flags))
		return guest_syscall(number, arguments);
	session_descriptor_prepare_for(setup.clone_flags);
	// The child has the parent's thread register and signal stack at first, so it must not take a signal.
	if (!signals_block_all(&setup.signal_mask))
		return SYSCALL_RESTART;
	long result = setup.clone_flags & CLONE_VM ? start_in_same_memory(thread, number, arguments, setup)
						   : fork_process(thread, number, arguments, setup);
	signals_set_mask(setup.signal_mask);
	if (result == SYSCALL_RESTART)
		leave_translator(thread, ESCAPE_LIMIT);
	return result;
}

void child_started(struct thread *thread, uintptr_t stack_pointer)
{
	uint64_t flags = thread->clone_setup.clone_flags;
	if (!(flags & CLONE_VM)) {
		runtime_unlock();
		process.has_foreign_pids |= (flags & CLONE_NEWPID) != 0;
		process_forked_child(&thread->clone_setup.fork_slot);
		line_tags_forked();
		thread_keep_only(thread);
		allow_second_slot(thread, -1);
		regions_forked(thread);
		path_sampler_forked(thread);
	}
	if (flags & CLONE_CLEAR_SIGHAND)
		signals_forget_handlers(thread);
	if (stack_pointer)
		cpu_set_stack_pointer(&thread->cpu, stack_pointer);
	cpu_finish_syscall(&thread->cpu, 0);
	thread_start(thread);
	signals_set_mask(thread->clone_setup.signal_mask);
	sampler_leave_runtime(thread);
}

long emulate_exit(struct thread *thread, long number, int status)
{
	if (!signals_block_all(NULL))
		return SYSCALL_RESTART;
	regions_thread_exits(thread);
	thread_stop(thread);
	if (number == SYS_exit_group && !thread->borrows_memory)
		line_tags_stop_sharing(false);
	if (number == SYS_exit && !thread->is_freed_by_parent)
		release_and_exit(&thread->in_use, status);
	return sys(number, status);
}

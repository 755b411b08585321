#include "runtime/process/syscalls.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "runtime/base/base.h"
#include "runtime/process/exec.h"
#include "runtime/process/mappings.h"
#include "runtime/process/native.h"
#include "runtime/process/partial_io.h"
#include "runtime/process/session_descriptor.h"
#include "runtime/process/thread.h"

enum { PRCTL_USER_DISPATCH = 59 };

// Where a call keeps the mask that applies while it waits, or 0.
static uintptr_t temporary_mask_address(long number, const uint64_t arguments[6])
{
	uintptr_t address = 0;
	switch (number) {
	case SYS_rt_sigsuspend:
		return arguments[0];
	case SYS_ppoll:
		return arguments[3];
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
		return arguments[4];
	case SYS_pselect6:
		return arguments[5] && guest_copy(&address, (const void *)arguments[5], sizeof(address))
			       ? address
			       : 0;
	default:
		return 0;
	}
}

long syscall_pass(struct thread *thread, long number, const uint64_t arguments[6])
{
	thread->is_yielding = number == SYS_sched_yield;
	sampler_before_syscall(thread);
	thread->signals.saw_hidden_signal = false;
	thread->is_in_syscall = true;
	uint32_t holds = __atomic_load_n(&process.session->holds, __ATOMIC_RELAXED);
	long result = guest_syscall(number, arguments);
	if (result > 0 && holds != __atomic_load_n(&process.session->holds, __ATOMIC_RELAXED))
		result = partial_io_finish(thread, number, arguments, result);
	thread->is_in_syscall = false;
	sampler_after_syscall(thread);
	sampler_resume(thread);
	if (result != -EINTR)
		return result;

	// Before Linux 5.10, a CPU timer can fire inside a call that is about to sleep.
	if (!thread->cpu.signal_waiting)
		return thread->signals.saw_hidden_signal ? SYSCALL_RESTART : result;
	uintptr_t mask_address = temporary_mask_address(number, arguments);
	if (mask_address)
		guest_copy(&thread->signals.waiting.active_mask, (const void *)mask_address,
			   sizeof(uint64_t));
	return result;
}

// Calls after which the runtime could not go on unnoticed. They are made again, natively.
static enum escape_reason reason_to_leave(long number, const uint64_t arguments[6])
{
	int request = (int)arguments[0];
	switch (number) {
	case SYS_seccomp: // libraries probe for it with a null filter
		return request == SECCOMP_SET_MODE_STRICT ? (arguments[1] ? ESCAPE_NONE : ESCAPE_SANDBOX)
		       : request == SECCOMP_SET_MODE_FILTER && arguments[2] ? ESCAPE_SANDBOX
									    : ESCAPE_NONE;
	case SYS_prctl:
		if (request == PR_SET_SECCOMP)
			return arguments[1] == SECCOMP_MODE_STRICT || arguments[2] ? ESCAPE_SANDBOX
										   : ESCAPE_NONE;
		return request == PR_SET_TSC || request == PRCTL_USER_DISPATCH ? ESCAPE_SANDBOX : ESCAPE_NONE;
	case SYS_mmap: // emulators and loaders take low addresses to be free
		if ((arguments[3] & MAP_FIXED) && lookup_tables_overlap(arguments[0], arguments[1]))
			return ESCAPE_LIMIT;
		return ESCAPE_NONE;
	case SYS_ptrace:
		return request == PTRACE_TRACEME ? ESCAPE_DEBUGGER : ESCAPE_NONE;
	default:
		return syscall_uses_thread_register(number, arguments) ? ESCAPE_SEGMENT : ESCAPE_NONE;
	}
}

static long pass_with_path(struct thread *thread, long number, uint64_t arguments[6], int path_index,
			   bool follows_link)
{
	if (follows_link && names_own_executable(arguments[path_index]))
		arguments[path_index] = (uintptr_t)process.executable;
	return syscall_pass(thread, number, arguments);
}

static long pass_open(struct thread *thread, long number, uint64_t arguments[6], int path_index)
{
	long fd = pass_with_path(thread, number, arguments, path_index, true);
	if (fd >= 0 && names_own_proc_entry(arguments[path_index], "mem"))
		mappings_note_memory_file((int)fd);
	return fd;
}

static long pass_readlink(struct thread *thread, long number, const uint64_t arguments[6], int path_index)
{
	const uint64_t *rest = arguments + path_index;
	return names_own_executable(rest[0]) ? emulate_readlink_of_executable(rest[1], (int)rest[2])
					     : syscall_pass(thread, number, arguments);
}

static long pass_namespace_change(struct thread *thread, long number, const uint64_t arguments[6])
{
	uint64_t namespaces = number == SYS_unshare ? arguments[0] : UINT64_MAX; // setns need not say which
	process.has_foreign_pids |= (namespaces & CLONE_NEWPID) != 0;
	session_descriptor_prepare_for(namespaces);
	return syscall_pass(thread, number, arguments);
}

static long pass_mapping(struct thread *thread, long number, uint64_t arguments[6])
{
	peek_note_mapping_change();
	long result = emulate_mapping(thread, number, arguments);
	peek_note_mapping_change();
	return result;
}

static long emulate(struct thread *thread, long number, uint64_t arguments[6])
{
	switch (number) {
	case SYS_rt_sigaction:
		return emulate_sigaction(thread, arguments);
	case SYS_rt_sigprocmask:
		return emulate_sigprocmask(thread, arguments);
	case SYS_sigaltstack:
		return emulate_sigaltstack(thread, arguments);
	case SYS_rt_sigreturn:
		return emulate_sigreturn(thread);

	case SYS_clone:
	case SYS_clone3:
		return emulate_clone(thread, number, arguments);
	case SYS_exit:
	case SYS_exit_group:
		return emulate_exit(thread, number, (int)arguments[0]);
	case SYS_execve:
	case SYS_execveat:
		return emulate_exec(thread, number, arguments);
	case SYS_unshare:
	case SYS_setns:
		return pass_namespace_change(thread, number, arguments);

	case SYS_close:
	case SYS_fcntl:
	case SYS_fstat:
	case SYS_dup:
	case SYS_dup3:
		return emulate_descriptor_call(thread, number, arguments);
	case SYS_close_range:
		return emulate_close_range(thread, arguments);
	case SYS_getdents64:
		return emulate_getdents(thread, arguments);

	case SYS_mmap:
	case SYS_munmap:
	case SYS_mremap:
	case SYS_mprotect:
	case SYS_pkey_mprotect:
	case SYS_madvise:
	case SYS_shmat:
	case SYS_shmdt:
	case SYS_brk:
		return pass_mapping(thread, number, arguments);
	case SYS_read:
	case SYS_pread64:
	case SYS_recvfrom:
		return emulate_read(thread, number, arguments);
	case SYS_write:
	case SYS_writev:
	case SYS_pwrite64:
	case SYS_pwritev:
		return emulate_write(thread, number, arguments);
	case SYS_getrlimit:
	case SYS_setrlimit:
	case SYS_prlimit64:
		return emulate_rlimit(thread, number, arguments);
	case SYS_mlockall: // the runtime reserves far more memory than it uses
		arguments[0] |= arguments[0] ? MCL_ONFAULT : 0;
		return syscall_pass(thread, number, arguments);

	case SYS_readlinkat:
		return pass_readlink(thread, number, arguments, 1);
	case SYS_openat:
	case SYS_openat2:
		return pass_open(thread, number, arguments, 1);
	case SYS_newfstatat:
		return pass_with_path(thread, number, arguments, 1, !(arguments[3] & AT_SYMLINK_NOFOLLOW));
	case SYS_statx:
		return pass_with_path(thread, number, arguments, 1, !(arguments[2] & AT_SYMLINK_NOFOLLOW));

	// The kernel would look for the program's critical sections at the wrong addresses. But once glibc
	// has registered one thread, it aborts if the next cannot be.
	case SYS_rseq:
		return process.has_rseq ? syscall_pass(thread, number, arguments) : -ENOSYS;
#ifdef SYS_open // newer architectures have only the more general forms of these calls
	case SYS_fork:
	case SYS_vfork:
		return emulate_clone(thread, number, arguments);
	case SYS_dup2:
		return emulate_descriptor_call(thread, number, arguments);
	case SYS_readlink:
		return pass_readlink(thread, number, arguments, 0);
	case SYS_open:
		return pass_open(thread, number, arguments, 0);
	case SYS_stat:
		return pass_with_path(thread, number, arguments, 0, true);
#endif
	default:
		return syscall_enables_shadow_stack(number, arguments)
			       ? -EOPNOTSUPP
			       : syscall_pass(thread, number, arguments);
	}
}

void syscall_handle(struct thread *thread)
{
	uint64_t arguments[6];
	long number = cpu_read_syscall(&thread->cpu, arguments);

	// The call may wait for long, or change what the addresses so far mean.
	address_buffer_drain(thread);
	sampler_charge_as_simulation(thread);
	schedule_before_syscall(thread);
	enum escape_reason reason = reason_to_leave(number, arguments);
	if (reason != ESCAPE_NONE)
		leave_translator(thread, reason);
	long result = thread->signals.group->is_native ? SYSCALL_RESTART : emulate(thread, number, arguments);
	if (result == -EMFILE && session_descriptor_give_up())
		result = SYSCALL_RESTART;
	if (result != SYSCALL_RESTART)
		cpu_finish_syscall(&thread->cpu, result);
}

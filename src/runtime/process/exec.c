#include "runtime/process/exec.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "runtime/base/base.h"
#include "runtime/process/session_descriptor.h"
#include "runtime/process/syscalls.h"
#include "runtime/process/thread.h"
#include "runtime/recording/line_tags.h"
#include "runtime/shared/exec_plan.h"
#include "runtime/shared/exec_request.h"

struct exec_call {
	int directory;
	uintptr_t path, argv, envp;
	int flags;
};

// The runtime's stack is too small for these buffers, so each exec maps them.
struct exec_scratch {
	struct exec_plan plan;
	char path[PATH_MAX], name[PATH_MAX + 32];
	const char *pointers[];
};

// A fault is fatal if the program blocks or ignores SIGSEGV, so the kernel is asked first, as in peek.c.
static bool is_readable(uintptr_t address)
{
	return sys(SYS_rt_sigprocmask, -1, align_down(address, PAGE_BYTES), 0, sizeof(uint64_t)) == -EINVAL;
}

// Returns false if the string faults or does not fit.
static bool copy_string(char *to, uintptr_t from, size_t capacity)
{
	for (size_t copied = 0; copied < capacity;) {
		size_t bytes = MIN(capacity - copied, PAGE_BYTES - (from + copied) % PAGE_BYTES);
		if (!is_readable(from + copied) ||
		    !guest_copy(to + copied, (const void *)(from + copied), bytes))
			return false;
		for (size_t end = copied + bytes; copied < end; copied++)
			if (!to[copied])
				return true;
	}
	return false;
}

bool names_own_proc_entry(uintptr_t path_address, const char *entry)
{
	char path[32];
	const char *rest = path_address && copy_string(path, path_address, sizeof(path))
				   ? text_after(path, "/proc/")
				   : NULL;
	if (!rest)
		return false;
	const char *in_self =
		text_after(rest, "self/") ? text_after(rest, "self/") : text_after(rest, "thread-self/");
	if (in_self)
		return text_equal(in_self, entry);
	uint64_t pid = text_take_number(&rest);
	return *rest == '/' && text_equal(rest + 1, entry) && pid == (uint64_t)sys(SYS_getpid);
}

bool names_own_executable(uintptr_t path_address)
{
	return names_own_proc_entry(path_address, "exe");
}

long emulate_readlink_of_executable(uintptr_t buffer, long size)
{
	if (size <= 0)
		return -EINVAL;
	long length = MIN((long)strlen(process.executable), size);
	return guest_copy((void *)buffer, process.executable, length) ? length : -EFAULT;
}

static bool count_pointers(uintptr_t array, size_t *count)
{
	*count = 0;
	for (uintptr_t pointer = array; pointer; *count += pointer != 0)
		if (!guest_copy(&pointer, (const uintptr_t *)array + *count, sizeof(pointer)))
			return false;
	return true;
}

void exec_release_scratch(struct thread *thread)
{
	if (thread->exec_scratch.start)
		sys(SYS_munmap, thread->exec_scratch.start, thread->exec_scratch.bytes);
	thread->exec_scratch.start = NULL;
}

static struct exec_scratch *make_scratch(struct thread *thread, const struct exec_call *call,
					 struct exec_request *request)
{
	*request =
		(struct exec_request){.argv = (char *const *)call->argv, .envp = (char *const *)call->envp};
	if (!count_pointers(call->argv, &request->argc) || !count_pointers(call->envp, &request->envc))
		return NULL;
	thread->exec_scratch.bytes = sizeof(struct exec_scratch) +
				     exec_plan_pointers(request->argc, request->envc) * sizeof(char *);
	struct exec_scratch *scratch = reserve_memory(thread->exec_scratch.bytes, PROT_READ | PROT_WRITE);
	thread->exec_scratch.start = scratch;
	return scratch && copy_string(scratch->path, call->path, sizeof(scratch->path)) ? scratch : NULL;
}

static void make_plan(struct exec_scratch *scratch, const struct exec_call *call)
{
	const char *path = scratch->path;
	char *end = scratch->name;
	if (call->directory != AT_FDCWD && path[0] != '/')
		end = text_append(text_append_number(text_append(end, "/dev/fd/"), call->directory),
				  path[0] ? "/" : "");
	text_append(end, path);
	if (names_own_executable(call->path))
		path = process.executable;
	else if (!path[0] && (call->flags & AT_EMPTY_PATH))
		path = scratch->name;
	exec_plan_make(&scratch->plan, call->directory, path, scratch->name);
}

static long exec_runtime(struct thread *thread, struct exec_scratch *scratch, struct exec_request *request)
{
	request->session_fd = session_descriptor_open();
	if (request->session_fd < 0)
		return -ENOENT;
	request->keeps_session_fd = session_descriptor_is_kept();
	request->replaced_slot = thread->borrows_memory ? 0 : process.slot;
	request->memory_limits = thread->signals.group->memory_limits;
	request->pointers = scratch->pointers;
	const char **envp = exec_plan_arguments(&scratch->plan, request);
	// /proc/self is the main thread, which may have exited.
	const char *runtime =
		process.was_taken_over ? process.session->runtime_path : "/proc/thread-self/exe";
	const uint64_t arguments[6] = {(uintptr_t)runtime, (uintptr_t)scratch->pointers, (uintptr_t)envp};
	long result = guest_syscall(SYS_execve, arguments);
	sys(SYS_close, request->session_fd);
	return result;
}

static long exec_with_own_limits(const struct thread *thread, long number, const uint64_t arguments[6])
{
	const struct memory_limits *limits = &thread->signals.group->memory_limits;
	memory_limits_hand_back(limits);
	long result = guest_syscall(number, arguments);
	memory_limits_apply(limits);
	return result;
}

// Opening the session file by its path proves that rlprof is alive, and that the new program could open it
// too.
static bool rlprof_will_take_over(const struct thread *thread)
{
	if (!process.session->takes_over_execs || process.has_foreign_pids || session_descriptor_is_kept() ||
	    memory_limits_are_lowered(&thread->signals.group->memory_limits))
		return false;
	int session_fd = session_descriptor_open();
	if (session_fd < 0)
		return false;
	sys(SYS_close, session_fd);
	return exec_request_make(process.session, thread->borrows_memory ? 0 : process.slot);
}

static long exec_natively(const struct thread *thread, const struct exec_scratch *scratch, long number,
			  const uint64_t arguments[6])
{
	if (!scratch || scratch->plan.escape == ESCAPE_NONE)
		return guest_syscall(number, arguments);
	if (process.session->is_over)
		return exec_with_own_limits(thread, number, arguments);
	struct escape_record *note =
		session_note_escape(process.session, scratch->plan.escape, text_base_name(scratch->name));
	long result = exec_with_own_limits(thread, number, arguments);
	session_withdraw_escape(process.session, note);
	return result;
}

static long try_exec(struct thread *thread, const struct exec_call *call, long number,
		     const uint64_t arguments[6])
{
	struct exec_request request;
	struct exec_scratch *scratch = make_scratch(thread, call, &request);
	if (scratch)
		make_plan(scratch, call);
	thread_stop(thread);
	if (!thread->borrows_memory)
		line_tags_stop_sharing(false);
	signals_before_exec(thread);
	if (scratch && scratch->plan.elf_fd >= 0 && rlprof_will_take_over(thread)) {
		sys(SYS_close, scratch->plan.elf_fd);
		long result = exec_with_own_limits(thread, number, arguments);
		exec_request_withdraw();
		return result;
	}
	if (scratch && scratch->plan.elf_fd >= 0) {
		long result =
			call->flags & ~AT_EMPTY_PATH ? -EINVAL : exec_runtime(thread, scratch, &request);
		sys(SYS_close, scratch->plan.elf_fd);
		if (result == SYSCALL_RESTART)
			return result;
		scratch->plan.escape = ESCAPE_UNREACHABLE;
	}
	return exec_natively(thread, scratch, number, arguments);
}

long emulate_exec(struct thread *thread, long number, const uint64_t arguments[6])
{
	struct exec_call call = {AT_FDCWD, arguments[0], arguments[1], arguments[2], 0};
	if (number == SYS_execveat)
		call = (struct exec_call){(int)arguments[0], arguments[1], arguments[2], arguments[3],
					  (int)arguments[4]};
	uint64_t native_arguments[6];
	memcpy(native_arguments, arguments, sizeof(native_arguments));
	if (names_own_executable(call.path))
		native_arguments[number == SYS_execveat] = (uintptr_t)process.executable;

	long result = try_exec(thread, &call, number, native_arguments);
	signals_after_failed_exec(thread);
	exec_release_scratch(thread);
	sampler_start(thread);
	return result;
}

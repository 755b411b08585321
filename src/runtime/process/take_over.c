// The runtime's side of handover/take_over.c. It starts in a process that has been running natively, while
// rlprof holds all of its threads.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "runtime/base/base.h"
#include "runtime/process/code_files.h"
#include "runtime/process/mappings.h"
#include "runtime/process/start.h"
#include "runtime/process/thread.h"
#include "runtime/shared/handover_protocol.h"

// The file is opened with O_PATH, because closing any other kind of descriptor would release the program's
// locks on it.
static void note_code_file(const struct existing_mapping *mapping, const char *path)
{
	uintptr_t bytes = mapping->end - mapping->start;
	if (text_equal(path, "[vdso]"))
		code_files_mapped(mapping->start, bytes, -1, 0);
	long fd = path[0] == '/' ? sys(SYS_openat, AT_FDCWD, path, O_PATH) : -1;
	if (fd < 0)
		return;
	code_files_mapped(mapping->start, bytes, (int)fd, mapping->offset);
	sys(SYS_close, fd);
}

static void note_mappings(const struct takeover *takeover, bool of_program)
{
	const struct existing_mapping *mappings = (const struct existing_mapping *)takeover->mappings;
	for (const struct existing_mapping *mapping = mappings; mapping < mappings + takeover->mapping_count;
	     mapping++) {
		const char *path = (const char *)takeover->paths + mapping->path;
		if (text_equal(path, process.executable) != of_program)
			continue;
		mappings_note_existing(mapping);
		if (!(mapping->protection & PROT_EXEC))
			continue;
		note_code_file(mapping, path);
		if (text_equal(path, "[stack]"))
			mappings_note_executable_stack(mapping->end);
	}
}

// Every signal is blocked so far.
static _Noreturn void join(const struct joining_thread *joining)
{
	struct thread *thread = (struct thread *)joining->thread;
	uint64_t mask = joining->state.signal_mask;
	thread->cpu.registers = joining->state.registers;
	thread->cpu.pc = joining->state.pc;
	thread->signals.blocks_tick_signal = mask & TICK_BIT;
	sys(SYS_sigaltstack, 0, &thread->signals.stack);
	thread_start(thread);
	if (!joining->is_in_call)
		signals_set_mask(mask & ~TICK_BIT);
	enter_runtime();
}

// The threads count as the first one's children, so that its regions cover them.
static bool prepare_threads(const struct takeover *takeover, struct thread *first)
{
	struct joining_thread *threads = (struct joining_thread *)takeover->threads;
	for (uint32_t i = 0; i < takeover->thread_count; i++) {
		struct thread *thread = i == 0 ? first : thread_acquire(first);
		if (!thread)
			return false;
		thread->signals.group = first->signals.group;
		if (thread != first)
			regions_thread_created(thread, first);
		threads[i].entry = (uintptr_t)join;
		threads[i].stack_pointer = thread->cpu.runtime_stack;
		threads[i].thread = (uintptr_t)thread;
	}
	return true;
}

static enum escape_reason find_obstacle(const struct takeover *takeover)
{
	int cycle_counter = PR_TSC_ENABLE;
	sys(SYS_prctl, PR_GET_TSC, &cycle_counter);
	if (cycle_counter != PR_TSC_ENABLE)
		return ESCAPE_SANDBOX;
	// After mlockall, all that the runtime reserves would become resident.
	return sys(SYS_madvise, takeover->unused_page, PAGE_BYTES, MADV_DONTNEED) < 0 ? ESCAPE_LIMIT
										      : ESCAPE_NONE;
}

// On failure it returns false, and all that the program could notice is a few more mappings.
static bool set_up(const struct takeover *takeover, int session_fd)
{
	static struct thread_group group;
	memory_limits_adopt(&group.memory_limits);
	struct thread *first = start_set_up(session_fd, 0, takeover->name, takeover->capabilities);
	if (first) {
		memory_limits_init(&group.memory_limits);
		first->signals.group = &group;
	}
	if (!first || !prepare_threads(takeover, first)) {
		memory_limits_hand_back(&group.memory_limits);
		if (process.record)
			process.record->state = SLOT_ENDED;
		return false;
	}
	process.was_taken_over = process.record->was_taken_over = true;
	process.has_rseq = takeover->has_run;
	sys(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", process.executable,
	    sizeof(process.executable) - 1);
	// rlprof takes the first file to be the program.
	note_mappings(takeover, true);
	note_mappings(takeover, false);
	signals_take_over_handlers(&group);
	return true;
}

static enum escape_reason try_to_start(const struct takeover *takeover)
{
	enum escape_reason obstacle = find_obstacle(takeover);
	if (obstacle != ESCAPE_NONE)
		return obstacle;
	long session_fd = sys(SYS_openat, AT_FDCWD, takeover->session_path, O_RDWR | O_CLOEXEC);
	if (session_fd < 0)
		return session_fd == -EMFILE ? ESCAPE_LIMIT : ESCAPE_UNREACHABLE;
	bool is_ready = set_up(takeover, (int)session_fd);
	sys(SYS_close, session_fd);
	return is_ready ? ESCAPE_NONE : ESCAPE_LIMIT;
}

_Noreturn void runtime_take_over(struct takeover *takeover);
_Noreturn void runtime_take_over(struct takeover *takeover)
{
	enum { ROUND_NS = 100000, MOST_ROUNDS = 1000000 };
	start_relocate();
	takeover->obstacle = try_to_start(takeover);
	__atomic_store_n(&takeover->syscall_end, (uintptr_t)guest_syscall_end, __ATOMIC_RELEASE);
	// Unlike nanosleep, ppoll leaves the kernel's record of the program's own unfinished sleep alone.
	for (int round = 0; round < MOST_ROUNDS; round++) {
		sys(REPORT_CALL, REPORT_MAGIC, REPORT_STARTED);
		sys(SYS_ppoll, 0, 0, &(struct timespec){.tv_nsec = ROUND_NS});
	}
	fatal("rlprof ended while it was taking this program over; run it again");
}

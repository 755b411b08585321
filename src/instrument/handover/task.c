#include "instrument/handover/task.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/util.h"

// The kernel's own results for a call that a signal may interrupt. No program ever sees them.
enum {
	RESTART_BY_FLAG = -512,
	RESTART_ALWAYS = -513,
	RESTART_UNLESS_HANDLED = -514,
	RESTART_WITH_BLOCK = -516
};
enum { SYSCALL_STOP = SIGTRAP | 0x80 };

bool task_seize(struct task *task, pid_t id)
{
	*task = (struct task){.id = id};
	return ptrace(PTRACE_SEIZE, id, 0, PTRACE_O_TRACESYSGOOD) == 0;
}

void task_detach(struct task *task)
{
	if (task->event != TASK_GONE)
		ptrace(PTRACE_DETACH, task->id, 0, 0);
	task->event = TASK_GONE;
}

// Any stop cancels an interruption, so that is asked for again each time.
static void resume(struct task *task, int signal_number)
{
	if (task->event == TASK_GONE)
		return;
	if (task->is_interrupted)
		ptrace(PTRACE_INTERRUPT, task->id, 0, 0);
	ptrace(task->is_interrupted ? PTRACE_CONT : PTRACE_SYSCALL, task->id, 0, (long)signal_number);
	task->event = TASK_RUNS;
}

void task_interrupt(struct task *task)
{
	task->is_interrupted = true;
	if (task->event == TASK_RUNS)
		ptrace(PTRACE_INTERRUPT, task->id, 0, 0);
	else if (task->event != TASK_TRAPPED)
		resume(task, 0);
}

void task_step(struct task *task)
{
	task->is_interrupted = false;
	resume(task, 0);
}

static bool is_entering_call(const struct task *task)
{
	struct user_regs_struct registers = registers_read(task->id);
	return registers_are_entering_call(&registers);
}

// The end of a main thread is left for its process's parent to collect, and that may be rlprof itself.
static void take_end(struct task *task)
{
	if (tgkill(task->id, task->id, 0) < 0)
		waitpid(task->id, NULL, __WALL | WNOHANG);
	task->event = TASK_GONE;
}

// A trap can come between a fault and its signal, which has to find the thread where it faulted.
static bool has_pending_fault(const struct task *task)
{
	uint64_t mask = 0;
	siginfo_t info;
	ptrace(PTRACE_GETSIGMASK, task->id, sizeof(mask), &mask);
	for (struct __ptrace_peeksiginfo_args next = {.nr = 1};
	     ptrace(PTRACE_PEEKSIGINFO, task->id, &next, &info) == 1; next.off++)
		if (signal_is_fault(&info) && !(mask >> (info.si_signo - 1) & 1))
			return true;
	return false;
}

static void take_trap(struct task *task)
{
	if (has_pending_fault(task))
		ptrace(PTRACE_CONT, task->id, 0, 0);
	else
		task->event = TASK_TRAPPED;
}

bool task_poll(struct task *task)
{
	if (task->event != TASK_RUNS)
		return false;
	siginfo_t info = {0};
	if (waitid(P_PID, task->id, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) < 0) {
		task->event = TASK_GONE;
		return true;
	}
	if (!info.si_pid)
		return false;
	if (info.si_code == CLD_EXITED || info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED)
		take_end(task);
	else if (info.si_status >> 8 == PTRACE_EVENT_STOP && task->is_interrupted)
		take_trap(task);
	else if (info.si_status == SYSCALL_STOP && !task->is_interrupted)
		task->event = is_entering_call(task) ? TASK_ENTERS_CALL : TASK_LEAVES_CALL;
	else
		resume(task, info.si_status < NSIG ? info.si_status : 0);
	return true;
}

bool tasks_pause(void)
{
	sigset_t child;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	return sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = 1000000}) > 0;
}

enum task_event task_wait(struct task *task)
{
	while (task->event == TASK_RUNS)
		if (!task_poll(task))
			tasks_pause();
	return task->event;
}

void task_run_until_set(struct task *task, uintptr_t address)
{
	enum { ROUND_US = 50 };
	task->is_interrupted = false;
	ptrace(PTRACE_CONT, task->id, 0, 0);
	task->event = TASK_RUNS;
	for (uintptr_t word = 0;
	     task->event == TASK_RUNS && task_read(task, &word, address, sizeof(word)) && !word;
	     task_poll(task))
		usleep(ROUND_US);
	task_interrupt(task);
	task_wait(task);
}

struct traced_syscall task_held_call(const struct task *task)
{
	return registers_call(&task->held);
}

struct traced_syscall task_call(const struct task *task)
{
	struct user_regs_struct registers = registers_read(task->id);
	return registers_call(&registers);
}

bool call_is_suspended(struct traced_syscall call)
{
	return call.number >= 0 &&
	       (call.result == RESTART_BY_FLAG || call.result == RESTART_ALWAYS ||
		call.result == RESTART_UNLESS_HANDLED || call.result == RESTART_WITH_BLOCK);
}

bool call_is_report(struct traced_syscall call)
{
	return call.number == REPORT_CALL && call.arguments[0] == REPORT_MAGIC;
}

// epoll_wait and a few others fail with EINTR after any stop. Only close has had an effect by then.
void task_hold(struct task *task)
{
	task->held = registers_read(task->id);
	ptrace(PTRACE_GETSIGMASK, task->id, sizeof(task->held_mask), &task->held_mask);
	struct traced_syscall call = task_held_call(task);
	if (call.number >= 0 && call.number != SYS_close && call.result == -EINTR) {
		registers_set_call(&task->held, call.number, RESTART_UNLESS_HANDLED);
		registers_write(task->id, &task->held);
	}
}

struct thread_state task_held_state(const struct task *task, bool repeats_call)
{
	struct user_regs_struct registers = task->held;
	if (repeats_call)
		registers_rewind_call(&registers);
	struct thread_state state = registers_to_state(&registers);
	state.signal_mask = task->held_mask;
	return state;
}

static void set_call(struct task *task, long number, long result)
{
	struct user_regs_struct registers = registers_read(task->id);
	registers_set_call(&registers, number, result);
	registers_write(task->id, &registers);
}

void task_skip_call(struct task *task, long result)
{
	set_call(task, -1, result);
}

void task_set_mask(struct task *task, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, task->id, sizeof(mask), &mask);
}

void task_set_state(struct task *task, const struct thread_state *state, bool resumes_call)
{
	struct user_regs_struct registers = registers_read(task->id);
	registers_from_state(&registers, state);
	if (resumes_call)
		registers_reenter_call(&registers, task_held_call(task).result);
	registers_write(task->id, &registers);
	task_set_mask(task, state->signal_mask);
}

bool task_run_to_call(struct task *task, uintptr_t end)
{
	for (;;) {
		task_step(task);
		if (task_wait(task) == TASK_GONE)
			return false;
		struct traced_syscall call = task_call(task);
		if (task->event == TASK_ENTERS_CALL && (end ? call.end == end : call_is_report(call)))
			return true;
	}
}

void task_rejoin_call(struct task *task, uintptr_t syscall_end)
{
	struct traced_syscall held = task_held_call(task);
	if (task_run_to_call(task, syscall_end) && task_call(task).number == held.number) {
		task_skip_call(task, 0);
		task_interrupt(task);
		task_wait(task);
		set_call(task, held.number, held.result);
	}
	task_set_mask(task, task->held_mask & ~TICK_BIT);
}

void task_restore(struct task *task)
{
	registers_write(task->id, &task->held);
	task_set_mask(task, task->held_mask);
}

void task_divert(struct task *task, uintptr_t function, uintptr_t stack_pointer, uintptr_t argument)
{
	struct user_regs_struct registers = task->held;
	registers_prepare_function(&registers, function, stack_pointer, argument);
	task_set_mask(task, UINT64_MAX);
	registers_write(task->id, &registers);
}

uintptr_t task_map_memory(struct task *task, const void *code, size_t code_bytes, uintptr_t address,
			  size_t bytes)
{
	const char *found = find_syscall_instruction(code, code_bytes);
	if (!found)
		return 0;
	const uint64_t arguments[6] = {0, bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1};
	struct user_regs_struct registers = task->held;
	registers_prepare_syscall(&registers, address + (found - (const char *)code), SYS_mmap, arguments);
	task_set_mask(task, UINT64_MAX);
	registers_write(task->id, &registers);
	do
		task_step(task);
	while (task_wait(task) == TASK_ENTERS_CALL);
	long result = task_call(task).result;
	return result > 0 ? result : 0;
}

bool task_read(const struct task *task, void *to, uintptr_t from, size_t bytes)
{
	struct iovec here = {to, bytes}, there = {(void *)from, bytes};
	return process_vm_readv(task->id, &here, 1, &there, 1, 0) == (ssize_t)bytes;
}

bool task_write(const struct task *task, uintptr_t to, const void *from, size_t bytes)
{
	struct iovec here = {(void *)from, bytes}, there = {(void *)to, bytes};
	return process_vm_writev(task->id, &here, 1, &there, 1, 0) == (ssize_t)bytes;
}

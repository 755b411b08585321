// One thread under ptrace.
#pragma once

#include <sys/types.h>

#include "instrument/arch.h"

enum task_event {
	TASK_RUNS,
	TASK_TRAPPED, // at the point where the kernel delivers signals and restarts calls
	TASK_ENTERS_CALL,
	TASK_LEAVES_CALL,
	TASK_GONE
};

struct task {
	pid_t id;
	enum task_event event;
	bool is_interrupted;
	// As they were when the task was first trapped.
	struct user_regs_struct held;
	uint64_t held_mask;
};

bool task_seize(struct task *task, pid_t id);
void task_detach(struct task *task);

// These let the task run: until it is trapped, and until it next enters or leaves a call. Signals reach it
// meanwhile.
void task_interrupt(struct task *task);
void task_step(struct task *task);
// Lets a stopped task run until the word at `address` is not 0, without the cost of a stop at each call. It
// is then stopped again, or gone.
void task_run_until_set(struct task *task, uintptr_t address);
// Updates `event`, and returns whether the task has done anything. The second waits until it no longer runs.
bool task_poll(struct task *task);
enum task_event task_wait(struct task *task);
// Returns when any task may have done something, or after a millisecond. Returns false in the latter case.
bool tasks_pause(void);

// Notes the state of a task that has just been trapped, and makes sure that the trap fails no call.
void task_hold(struct task *task);
struct traced_syscall task_held_call(const struct task *task);
struct traced_syscall task_call(const struct task *task);
// Whether the kernel would make the call again, unless a signal's handler has to run.
bool call_is_suspended(struct traced_syscall call);
bool call_is_report(struct traced_syscall call);
// The program's state. With `repeats_call`, that is from just before the call that it was held in.
struct thread_state task_held_state(const struct task *task, bool repeats_call);

// For a task that is entering a call: it is not made, and seems to return `result`.
void task_skip_call(struct task *task, long result);
// Runs the task until it enters the call that ends at `end`, or with 0 until it reports. Returns false if it
// ended first.
bool task_run_to_call(struct task *task, uintptr_t end);
// The runtime makes the thread's call anew, but the kernel is told that it is as far on as the old one was. A
// sleep therefore keeps its deadline, and a signal that has come meanwhile interrupts it.
void task_rejoin_call(struct task *task, uintptr_t syscall_end);
// The task's own code goes on from `state`, in the call that the task was held in if `resumes_call`.
void task_set_state(struct task *task, const struct thread_state *state, bool resumes_call);
void task_set_mask(struct task *task, uint64_t mask);
// Puts a trapped task back as it was held.
void task_restore(struct task *task);

// Has the task call a function that never returns, with all signals blocked.
void task_divert(struct task *task, uintptr_t function, uintptr_t stack_pointer, uintptr_t argument);
// Has the task map private memory for code and data. `code` holds a system call instruction somewhere, and is
// at `address` in the process. Returns 0 on failure.
uintptr_t task_map_memory(struct task *task, const void *code, size_t code_bytes, uintptr_t address,
			  size_t bytes);

bool task_read(const struct task *task, void *to, uintptr_t from, size_t bytes);
bool task_write(const struct task *task, uintptr_t to, const void *from, size_t bytes);

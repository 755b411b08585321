// The program's signal state. The kernel holds the runtime's handler and signal stack, and these structs hold
// the handlers and stack that the program believes it has set. The real signal mask is the program's, except
// for TICK_SIGNAL.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "runtime/arch.h"
#include "runtime/process/memory_limits.h"
#include "runtime/shared/session_file.h"

enum { SIGNAL_COUNT = 64, HANDLER_DEFAULT = 0, HANDLER_IGNORE = 1 };
#define SIGNAL_BIT(number) (1ul << ((number)-1))

struct kernel_action {
	uintptr_t handler;
	unsigned long flags;
	uintptr_t restorer;
	uint64_t mask;
};

// The threads that share one set of signal actions.
struct thread_group {
	struct kernel_action actions[SIGNAL_COUNT + 1]; // valid where the kernel has the runtime's handler
	struct memory_limits memory_limits;
	bool is_native;       // each leaves the translator when it next enters the runtime
	bool has_own_actions; // the first to leave has given them back to the kernel
};

// A signal that the kernel has delivered to the runtime, but the runtime not yet to the program.
struct pending_signal {
	siginfo_t info;
	uint64_t saved_mask;  // comes back when the handler returns
	uint64_t active_mask; // differs in sigsuspend and the like
};

struct thread_signals {
	struct thread_group *group;
	struct thread_group own_group; // of a child that shares memory but not actions
	stack_t stack;
	struct pending_signal waiting; // with cpu.signal_waiting
	bool blocks_tick_signal, holds_tick_signal;
	siginfo_t held; // the program's own TICK_SIGNAL, while it has that blocked
	bool saw_hidden_signal;
};

struct thread;

// At start-up, from what the process inherited.
void signals_init(struct thread *thread);
// For a program that is already running.
void signals_take_over_handlers(struct thread_group *group);
void signals_inherit(struct thread *child, const struct thread *parent, uint64_t clone_flags);
void signals_start_thread(struct thread *thread);
// After CLONE_CLEAR_SIGHAND.
void signals_forget_handlers(struct thread *thread);

// Blocks all signals, for good or until signals_set_mask(). Returns false if a signal must be delivered
// first.
bool signals_block_all(uint64_t *old_mask);
void signals_set_mask(uint64_t mask);

// An exec passes on the mask and what is ignored, so the kernel has to have the program's.
void signals_before_exec(struct thread *thread);
void signals_after_failed_exec(struct thread *thread);

bool signals_is_tick(const siginfo_t *info);
// With all signals blocked and the timers deleted: discards the ticks that are pending for this thread.
void signals_drop_ticks(struct thread *thread);
void signals_hand_back_actions(struct thread_group *group, bool may_have_ticks);
// With all signals blocked. Takes the real mask from before that, and returns the program's.
uint64_t signals_hand_back_thread(struct thread *thread, uint64_t mask);

// For delivery.c.
void signals_set_action(struct thread_group *group, int number, const struct kernel_action *action);
void signals_queue_to_self(const siginfo_t *info);
bool signals_is_on_stack(const struct thread *thread, uintptr_t stack_pointer);
stack_t signals_runtime_stack(struct thread *thread);

long emulate_sigaction(struct thread *thread, const uint64_t arguments[6]);
long emulate_sigprocmask(struct thread *thread, const uint64_t arguments[6]);
long emulate_sigaltstack(struct thread *thread, const uint64_t arguments[6]);
// Returns only with SYSCALL_RESTART.
long emulate_sigreturn(struct thread *thread);

#ifndef SS_AUTODISARM
#define SS_AUTODISARM ((int)(1u << 31))
#endif

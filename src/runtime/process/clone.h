// New threads and processes, and their ends.
#pragma once

#include "runtime/process/process.h"

struct thread;

// What the parent leaves for a new thread or process, which sets itself up from it.
struct clone_setup {
	uint64_t clone_flags, signal_mask;
	struct fork_slot fork_slot;
};

// fork, vfork, clone and clone3.
long emulate_clone(struct thread *thread, long number, const uint64_t arguments[6]);
// Returns only with SYSCALL_RESTART.
long emulate_exit(struct thread *thread, long number, int status);

// Called by clone_into().
void child_started(struct thread *thread, uintptr_t stack_pointer);

// Turns a thread's stack into a *call path*: a number that stands for a chain of calls, and that rlprof can
// read back (struct path_record). A call that is on the stack more than once is kept only where it is
// innermost, so recursion of any depth makes few paths. Do not hold the lock.
#pragma once

#include "runtime/arch.h"

struct thread;

enum { MAX_PATH_CALLS = 256 };

// A path in its parts, so that calls can be added to it.
struct call_path {
	uint32_t calls, script;
	uint32_t starter; // what the thread that started this one is doing
};

struct thread_paths {
	// The latest walk, outermost first, which shares most of its calls with the next.
	int count;
	uint32_t calls[MAX_PATH_CALLS], paths[MAX_PATH_CALLS];
	uintptr_t slots[MAX_PATH_CALLS];
	// The threads that this one has started read these.
	uintptr_t outermost_slot, python_state;
	struct call_path latest;
};

// Leaves out the innermost `skipped` calls. With -1, the pc is itself the innermost return address.
struct call_path call_path_find(struct thread *thread, struct unwind_registers top, int skipped);
struct call_path call_path_add(struct call_path path, uintptr_t return_address);
uint32_t call_path_number(struct call_path path);

// The path to the function that a thread is about to enter or is in, while its state is in thread->cpu.
uint32_t call_path_here(struct thread *thread);

void call_paths_thread_starts(struct thread *thread);

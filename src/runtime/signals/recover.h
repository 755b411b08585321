// Turns the state of an interrupted thread back into the program's own. A fragment's recovery points
// (code_cache.h) say what the program's pc is at each instruction, which registers are borrowed, and what has
// been counted.
#pragma once

#include "runtime/arch.h"
#include "runtime/process/thread.h"
#include "runtime/translation/code_cache.h"

enum thread_location {
	IN_FRAGMENT,
	IN_RESUME,      // on the way from the runtime to a fragment
	BEFORE_SYSCALL, // or in one that the kernel means to restart
	AFTER_SYSCALL,
	IN_RUNTIME,
	IN_NATIVE_CODE, // at an address that holds no code, where the dispatcher has sent it to fault
};

enum thread_location find_location(const struct thread *thread, const struct signal_context *context);

static inline bool can_recover(enum thread_location location)
{
	return location == IN_FRAGMENT || location == IN_RESUME || location == IN_NATIVE_CODE;
}

// Fills in thread->cpu, and corrects the counters for the part of the fragment that will not run.
void recover_state(struct thread *thread, const struct signal_context *context,
		   enum thread_location location);

// The same for a thread whose registers at `address` are in thread->cpu.
void recover_from_fragment(struct thread *thread, uintptr_t address);

// For a thread whose registers at `address` are in `cpu`, and have not been recovered.
struct fragment_position position_at(const struct cpu *cpu, uintptr_t address);

// A tight loop keeps its count in a register, so each tick in a fragment stores that.
void save_loop_count(struct thread *thread, const struct signal_context *context);
// Whether a tick has to take the thread out of its fragment: a closed loop does not look up to see whether
// its code has changed, and the address buffer cannot be drained while an entry is being written.
bool must_reenter(uintptr_t address);

struct tick_sample sample_at(uintptr_t address);

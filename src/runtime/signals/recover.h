// Turns the state of an interrupted thread back into the program's own.
#pragma once

#include "runtime/arch.h"
#include "runtime/process/thread.h"
#include "runtime/translation/code_cache.h"

enum whereabouts {
	IN_FRAGMENT,
	IN_RESUME,      // on the way from the runtime to a fragment
	BEFORE_SYSCALL, // or in one that the kernel means to restart
	AFTER_SYSCALL,
	IN_RUNTIME,
	IN_NATIVE_CODE, // the dispatcher jumps to an address that holds no code, for the kernel to raise the
			// fault
};

enum whereabouts find_whereabouts(const struct thread *thread, const struct signal_context *context);

static inline bool can_recover(enum whereabouts whereabouts)
{
	return whereabouts == IN_FRAGMENT || whereabouts == IN_RESUME || whereabouts == IN_NATIVE_CODE;
}

// Fills in thread->cpu, and corrects the counters for the part of the fragment that will not run.
void recover_state(struct thread *thread, const struct signal_context *context, enum whereabouts whereabouts);

// The same for a thread whose registers at `address` are in thread->cpu.
void recover_from_fragment(struct thread *thread, uintptr_t address);

// For a thread whose registers at `address` are in `cpu`, and have not been recovered.
struct position position_at(const struct cpu *cpu, uintptr_t address);

// A tight loop keeps its count in a register, so each tick in a fragment stores that.
void save_loop_count(struct thread *thread, const struct signal_context *context);
// Whether a tick has to take the thread out of its fragment: a closed loop does not look up to see whether
// its code has changed, and the address buffer cannot be drained while an entry is being written.
bool must_reenter(uintptr_t address);

struct sample sample_at(uintptr_t address);

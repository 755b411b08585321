// The part of a thread's state that translated code and switch.S reach through %gs.
#pragma once

#include <stddef.h>

#include "runtime/x86/cpu_offsets.h"
#include "runtime/x86/shape.h"

enum { TILE_REGISTERS = 8, ALIGNMENT_CHECK_FLAG = 1 << 18 };
// Each instruction has three words at most, but the last, which may be a gather.
enum { MAX_BLOCK_WORDS = 256 };

struct cpu {
	// The program's state, while the thread is in the runtime. Its vector, mask and x87 registers stay
	// in place: the runtime uses none, and saves them around Zydis (zydis_library.h).
	uint64_t registers[REGISTER_COUNT];
	uint64_t flags;
	uintptr_t pc;

	uintptr_t resume_at;
	uintptr_t stack_top;
	void *self;
	uint32_t exit; // the arena offset of the exit that was taken; 0 means "go on at pc"
	uint32_t signal_waiting;
	uint64_t spills[REGISTER_COUNT];

	void (*leave_cache)(void);
	uint32_t sample_mask; // for the tests in tracing.h
	int64_t cursor;       // into the address buffer
	int64_t open_loop;    // the cursor at the entry of the loop that is running
	int64_t last_units;
	uint64_t excerpt_words[MAX_BLOCK_WORDS];
	uint8_t gather_indices[64];
	uint8_t set_bits[4][256]; // how many of the low 1, 2, 4 and 8 bits of a byte are set
	uint64_t tile_bytes[TILE_REGISTERS];
	uint64_t tile_products[TILE_REGISTERS * TILE_REGISTERS];
};

#define CHECK_OFFSET(field, offset) \
	_Static_assert(offsetof(struct cpu, field) == (offset), #field " has moved")
CHECK_OFFSET(registers, CPU_REGISTERS);
CHECK_OFFSET(flags, CPU_FLAGS);
CHECK_OFFSET(pc, CPU_PC);
CHECK_OFFSET(resume_at, CPU_RESUME_AT);
CHECK_OFFSET(stack_top, CPU_STACK_TOP);
CHECK_OFFSET(self, CPU_SELF);
CHECK_OFFSET(exit, CPU_EXIT);
CHECK_OFFSET(signal_waiting, CPU_SIGNAL_WAITING);
CHECK_OFFSET(spills, CPU_SPILLS);

void cpu_init(struct cpu *cpu, uintptr_t stack_top);
void cpu_copy_program_state(struct cpu *to, const struct cpu *from);
// Points the calling thread's %gs at `cpu`.
void cpu_attach(struct cpu *cpu);
// The time-stamp cycles in which this core issues PROBED_ISSUE_SLOTS instructions.
uint64_t cpu_time_issue_slots(void);
// Refreshes the tile sizes after the program has loaded an AMX configuration.
void cpu_read_tile_config(struct cpu *cpu);

// The rest is in switch.S.
#pragma GCC visibility push(hidden)

// Saves the registers, then goes on to enter_runtime.
void leave_cache(void);
// The end of every lookup chain: the target is in %r11, and %rcx and %r11 are spilled.
void lookup_missed(void);
// Calls dispatch() on the runtime's stack, and resumes where it says.
_Noreturn void enter_runtime(void);
// Restores the saved state and a signal mask, and goes on at the program's own pc, for good.
_Noreturn void resume_natively(uint64_t signal_mask);

// Between these two, the program's state is whole: vector registers in place, the others in struct cpu.
// With a signal waiting, the thread sends itself TICK_SIGNAL, which arrives at resume_knocked.
extern const char resume_start[], resume_knocked[], resume_end[];

// Makes a system call, unless a signal is waiting or arrives before the call has had any effect.
long guest_syscall(long number, const uint64_t arguments[6]);
extern const char guest_syscall_start[], guest_syscall_end[], guest_syscall_restart[];

// Makes a system call that starts a task in this address space. The child begins in
// child_started(child, its stack pointer, or 0 if it shares the caller's).
long clone_into(long number, const uint64_t arguments[6], struct cpu *child);

// Clears *in_use and ends the thread, without touching its stack in between.
_Noreturn void release_and_exit(uint32_t *in_use, int status);

// memcpy that returns false where the program's memory faults.
bool guest_copy(void *to, const void *from, size_t bytes);
extern const char guest_copy_access[], guest_copy_failed[];

// Has the kernel load a ucontext, signal mask and extended state included.
_Noreturn void load_context(const void *ucontext);
void return_from_signal(void);
// The runtime's handler for every signal. It clears the program's flags and goes on to on_signal().
void signal_arrived(void);

#pragma GCC visibility pop

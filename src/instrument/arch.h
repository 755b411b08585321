// All that the host's side of the translator knows of the processor, beyond runtime/arch.h. A new
// architecture is a directory beside x86/ that supplies what is declared here, and instrument_find_isa().
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "model/counts.h"
#include "runtime/shared/handover_protocol.h"

// The file of the shared library that the runtime decodes with, or NULL.
const char *decoder_library_path(void);

// Describes the CPU that --isa shows to the program. `name` is from instrument_find_isa(), or NULL for the
// real CPU.
void isa_describe(struct isa_rules *rules, const char *name, const struct cache_sizes *caches);

// The line of /proc/PID/status that is not empty if the thread has a shadow stack.
extern const char shadow_stack_status_key[];

// ---- The registers of a thread that ptrace has stopped

// The system call that a task is entering or was in when it was trapped. `number` is -1 for none.
struct traced_syscall {
	long number, result;
	uintptr_t end; // the address after the instruction
	uint64_t arguments[3];
};

// For a thread that is gone, the registers show no system call.
struct user_regs_struct registers_read(pid_t id);
void registers_write(pid_t id, const struct user_regs_struct *registers);
// Why the runtime could not run this thread, or ESCAPE_NONE. ESCAPE_SEGMENT means that the thread register is
// in use, as it is under the runtime.
enum escape_reason registers_obstacle(const struct user_regs_struct *registers);

// At a stop for a system call: whether the thread is entering the call and not leaving it.
bool registers_are_entering_call(const struct user_regs_struct *registers);
struct traced_syscall registers_call(const struct user_regs_struct *registers);
// Changes which call the kernel takes the thread to be in, and its result. The number -1 means none.
void registers_set_call(struct user_regs_struct *registers, long number, long result);
// Moves from the end of the system call that the thread is in back to its start, so that it is made again.
void registers_rewind_call(struct user_regs_struct *registers);
// The reverse: moves from a system call instruction to its end, as if the call had got as far as `result`.
void registers_reenter_call(struct user_regs_struct *registers, long result);

// These leave out the signal mask. The second also gives the thread register back to the program.
struct thread_state registers_to_state(const struct user_regs_struct *registers);
void registers_from_state(struct user_regs_struct *registers, const struct thread_state *state);

// Makes the thread call a function that never returns.
void registers_prepare_function(struct user_regs_struct *registers, uintptr_t function,
				uintptr_t stack_pointer, uintptr_t argument);
// Makes the thread make a system call with the instruction at `pc`.
void registers_prepare_syscall(struct user_regs_struct *registers, uintptr_t pc, long number,
			       const uint64_t arguments[6]);
// Returns NULL if the code has no system call instruction.
const char *find_syscall_instruction(const void *code, size_t bytes);

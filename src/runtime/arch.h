// All that the rest of the runtime knows of the processor. A new architecture is a directory beside x86/ that
// supplies what is declared here, and no other file may include that directory's headers.
//
// rlprof itself sees this header through shared/, and uses only its types and inline functions.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "runtime/shared/asm_constants.h"

// The architecture's header defines:
//
//	PAGE_BYTES, HUGE_PAGE_BYTES
//	NATIVE_ELF_MACHINE, RELATIVE_RELOCATION  its numbers in ELF files
//	MAX_INSTRUCTION_BYTES, MAX_BLOCK_WORDS   the latter is the most that one block adds to an excerpt
//	register_set           an integer with a bit for each general register
//	struct register_file   the general registers and the flags, without the pc
//	struct arch_state      whatever else its translated code keeps for a thread
//	struct signal_context  the kernel's ucontext, of which generic code uses `stack` and `mask`
//	struct isa_rules       how the program's queries about the processor are answered under --isa
#ifdef __x86_64__
#include "runtime/x86/definitions.h"
#else
#error "The translator has not been ported to this architecture."
#endif

struct block;
struct block_work;
struct fragment;
struct superblock_choice;
struct unwind_site;
struct thread;

// ---- Single instructions. The architecture's header defines these inline.
// NOLINTBEGIN(readability-redundant-declaration)

// Returns what the kernel does: a value, or -errno. Use sys() in base/sys.h.
static inline long raw_syscall(long number, long a, long b, long c, long d, long e, long f);
// A clock that runs at a constant rate and agrees between cores.
static inline uint64_t read_cycles(void);
// Tells the core that the caller is in a spin loop.
static inline void spin_pause(void);
// The CRC-32C of four zero bytes, continued from `seed`.
static inline uint32_t crc32c_of_zeros(uint32_t seed);
// The thread whose struct cpu was last given to cpu_attach() by the caller.
static inline struct thread *current_thread(void);
// NOLINTEND(readability-redundant-declaration)

// ---- A thread's registers

// The part of a thread's state that translated code and assembly use. It comes first in struct thread.
struct cpu {
	// The program's state, while the thread is in the runtime. Its floating-point and vector registers
	// stay in place, since the runtime uses none.
	struct register_file registers;
	uintptr_t pc;

	uintptr_t resume_at;     // what dispatch() last returned
	uintptr_t runtime_stack; // the top of the stack that the runtime runs on
	void *self;
	uint32_t exit; // the arena offset of the exit that was taken, or LOOKUP_EXIT; 0 means "go on at pc"
	uint32_t signal_waiting;

	uint32_t sample_mask; // of the line sample that traced code tests its addresses against
	int64_t cursor;       // into the address buffer
	int64_t open_loop;    // the cursor at the entry of the loop that is running

	struct arch_state arch;
	uint64_t excerpt_words[MAX_BLOCK_WORDS];
};

void cpu_init(struct cpu *cpu, uintptr_t runtime_stack);
// Points the calling thread's *thread register* at `cpu`. Translated code finds its thread through that.
void cpu_attach(struct cpu *cpu);
// Sets the registers as the kernel does for a new program.
void cpu_start_program(struct cpu *cpu, uintptr_t entry, uintptr_t stack_pointer);
uintptr_t cpu_stack_pointer(const struct cpu *cpu);
void cpu_set_stack_pointer(struct cpu *cpu, uintptr_t stack_pointer);
// The base of the calling thread's thread-local storage, which belongs to the program.
uintptr_t read_tls_base(void);
// The cycles of read_cycles() in which this core issues PROBED_ISSUE_SLOTS instructions.
uint64_t cpu_time_issue_slots(void);

// ---- The program's function calls

// These three apply at the first instruction of a function. Arguments are numbered from 0 to 2.
uint64_t cpu_call_argument(const struct cpu *cpu, int number);
uintptr_t cpu_return_address(const struct cpu *cpu);
uintptr_t cpu_stack_pointer_after_return(const struct cpu *cpu);
// This applies just after the return.
uint64_t cpu_call_result(const struct cpu *cpu);
// Where a call keeps its return address on the stack, given the stack pointer after it returns.
uintptr_t return_slot_for(uintptr_t stack_pointer);

// The marker instruction of rlprof.h passes its arguments as a call does. It also passes a magic number in
// the register for a result, and the runtime answers in that register.
void cpu_set_call_result(struct cpu *cpu, uint64_t result);

// ---- The program's system calls

// With cpu.pc at a system call instruction: returns the call's number, and fills in its arguments.
long cpu_read_syscall(const struct cpu *cpu, uint64_t arguments[6]);
// Moves past that instruction, and leaves the registers as it would.
void cpu_finish_syscall(struct cpu *cpu, long result);
// Whether the call reads or sets the thread register, which the runtime has taken for itself.
bool syscall_uses_thread_register(long number, const uint64_t arguments[6]);
// Whether the call turns on a shadow stack, which translated calls and returns would not keep in step.
bool syscall_enables_shadow_stack(long number, const uint64_t arguments[6]);

// ---- Crossings between translated code, the runtime and the kernel. These are written in assembly.
#pragma GCC visibility push(hidden)

// Calls dispatch() on the runtime's stack, and resumes where it says.
_Noreturn void enter_runtime(void);
// Restores the saved state and a signal mask, and goes on at the program's own pc, for good.
_Noreturn void resume_natively(uint64_t signal_mask);

// Between `resume_start` and `resume_end`, struct cpu holds the program's whole state. If a signal is
// waiting, the thread sends itself TICK_SIGNAL there to get a signal frame, and that arrives at
// `resume_signalled`.
extern const char resume_start[], resume_signalled[], resume_end[];

// Makes a system call for the program. It returns SYSCALL_RESTART if a signal is waiting, or if one arrives
// before `guest_syscall_end` and its handler sends the thread to `guest_syscall_restart`.
long guest_syscall(long number, const uint64_t arguments[6]);
extern const char guest_syscall_start[], guest_syscall_end[], guest_syscall_restart[];

// Makes a system call that starts a task. The child begins in child_started(child, its stack pointer, or 0
// if it shares the caller's).
long clone_into(long number, const uint64_t arguments[6], struct cpu *child);

// Clears *in_use and ends the thread, without touching its stack in between.
_Noreturn void release_and_exit(uint32_t *in_use, int status);

// A memcpy that returns false where the program's memory faults. The signal handler sends a thread that
// faults at `guest_copy_access` to `guest_copy_failed`.
bool guest_copy(void *to, const void *from, size_t bytes);
extern const char guest_copy_access[], guest_copy_failed[];

// The runtime's handler for every signal, which goes on to on_signal(), and that handler's restorer.
void signal_arrived(void);
void return_from_signal(void);
// Has the kernel load a context, with its signal mask and floating-point state.
_Noreturn void load_context(const struct signal_context *context);

#pragma GCC visibility pop

// ---- Signal frames

uintptr_t context_pc(const struct signal_context *context);
uintptr_t context_stack_pointer(const struct signal_context *context);
// `number` is a bit's place in a register_set.
uint64_t context_register(const struct signal_context *context, int number);
void context_set_pc(struct signal_context *context, const void *pc);
void context_to_cpu(struct cpu *cpu, const struct signal_context *context);
void context_from_cpu(struct signal_context *context, const struct cpu *cpu);
// Makes a return to `context` enter the dispatcher, which goes on from struct cpu.
void context_enter_runtime(struct signal_context *context, struct cpu *cpu);
// Makes a return to `context` load the floating-point state that a signal handler starts with.
void context_reset_floating_point(struct signal_context *context);

struct handler_call {
	uintptr_t handler, restorer;
	uintptr_t stack_top; // 0 for the stack that the program is on
	uintptr_t stack_limit;
	const siginfo_t *info;
};

// Pushes a frame with `saved`, the program's registers and the floating-point state of `saved`, and sets up
// `cpu` to enter the handler. Returns false if the frame does not fit.
bool signal_frame_push(struct cpu *cpu, const struct signal_context *saved, const struct handler_call *call);
// Reads the frame that the program's rt_sigreturn names.
bool signal_frame_pop(struct cpu *cpu, struct signal_context *context);

// ---- Recovery. Here `cpu` has the registers as they were in a fragment; see signals/recover.h.

uint64_t cpu_register(const struct cpu *cpu, int number);
// Puts back the program's values of the registers that translated code has borrowed.
void cpu_restore_spilled(struct cpu *cpu, register_set spilled);
// The target of the indirect branch that is under way.
uintptr_t cpu_branch_target(const struct cpu *cpu);
// The units of work that the block's last instruction has been counted for but has not done.
int64_t cpu_unfinished_units(const struct cpu *cpu, const struct block *block);

// ---- Decoding. Hold the lock.

// Maps the decoder's library from the session file. `capabilities` is the process's AT_HWCAP2.
bool decoder_load(int session_fd, uint64_t capabilities);

// Where control goes after an instruction.
enum flow {
	FLOW_NEXT,
	FLOW_TRAP, // goes on to the next instruction, if at all, by way of a signal
	FLOW_JUMP,
	FLOW_BRANCH,
	FLOW_SHORT_BRANCH, // a conditional branch that has no inverse, and so ends a superblock
	FLOW_CALL,
	FLOW_INDIRECT_JUMP,
	FLOW_INDIRECT_CALL,
	FLOW_RETURN,
	FLOW_SYSCALL,
	FLOW_REGION_MARK,
	FLOW_UNSUPPORTED,
	FIRST_ARCH_FLOW, // the architecture numbers any others from here
};

// Every CPU refuses an invalid instruction. An unknown one may just be newer than the decoder.
enum decode_status { DECODE_OK, DECODE_TRUNCATED, DECODE_INVALID, DECODE_UNKNOWN };

// It is valid until the next call of decode_block().
struct decoded_block {
	uintptr_t pc, last_pc; // of its first and last instructions
	int length, instruction_count, flow;
	uint32_t checksum; // of volatile code
	const struct block_work *work;
	// Of one unit, if the work of the last instruction is known only as it runs. Otherwise it is NULL.
	const struct block_work *unit_work;
};

// Decodes one block, from `pc` to no further than `end`. In code that may rewrite itself, a block ends after
// each store. Returns why the first instruction could not be read, or DECODE_OK.
enum decode_status decode_block(struct decoded_block *decoded, uintptr_t pc, uintptr_t end, bool is_volatile);
// Fills in the fields of struct block that depend on the instructions, for the block that was last decoded.
void decode_describe_block(struct block *block);
// For a block that ends with an indirect branch through a fixed address: where that leads now. Otherwise 0.
uintptr_t block_pointer_target(const struct block *block);
// The bytes that the block's last instruction would store to, with the registers in `cpu`. Returns how many,
// or 0 if that instruction is no plain store.
int block_last_store(const struct block *block, const struct cpu *cpu, uintptr_t *address);
// Whether the kernel emulates calls to this address, although it holds no code that can be read.
bool is_emulated_by_kernel(uintptr_t pc);

// ---- Translation. Hold the lock.

// These turn blocks into a fragment, which becomes the one that starts at the first of them. If the code of a
// block has changed, they drop that block and return NULL. `version` is an enum version.
struct fragment *translate_block(struct block *block, int version);
struct fragment *translate_superblock(struct block *const steps[], struct superblock_choice choice,
				      int version);
// Sets the block's `excerpt_codes` instead, unless its code has changed.
void translate_for_excerpts(struct block *block, int version);
// Changes the target of a jump, which other threads may be running.
void patch_jump(uint8_t *displacement, const uint8_t *target);
// Serves an exit whose reason is FIRST_ARCH_EXIT or above. Do not hold the lock.
void handle_arch_exit(struct thread *thread, int reason);

// Indirect branches find their fragments through lookup tables. The first call puts some code at `code` and
// returns its end, or NULL on failure.
uint8_t *lookup_init(uint8_t *code);
void lookup_add(struct fragment *fragment);
void lookup_remove(struct fragment *fragment);
// Whether the tables, which cannot move, lie in this range. It needs no lock.
bool lookup_tables_overlap(uintptr_t start, size_t bytes);

// ---- Walking the program's stack. Do not hold the lock, unless it says so.

// The registers that a walk starts from.
struct unwind_registers {
	uintptr_t pc, sp, fp;
};

struct stack_frame {
	// After a step: the call that returns into this frame, as an index into process_data.calls, and where
	// its return address lies.
	uint32_t call;
	uintptr_t return_slot;
	uintptr_t sp;

	// The rest is the unwinder's own.
	const struct unwind_site *site;
	uintptr_t fp;
	uintptr_t stack_start, stack_end;
};

// `spilled` has the registers that translated code has borrowed, or is 0 in the runtime.
struct unwind_registers cpu_unwind_registers(const struct cpu *cpu, register_set spilled);
struct stack_frame unwind_start(struct unwind_registers registers);
// Moves to the caller's frame, or returns false at the end of what can be told.
bool unwind_step(struct stack_frame *frame);
// Whether the frame is known to be its thread's first, such as that of _start.
bool unwind_is_outermost(const struct stack_frame *frame);
// The index in process_data.calls of the call that returns to `address`, or NO_CALL.
uint32_t call_before(uintptr_t address);
// For code that has been unmapped. Hold the lock.
void call_sites_forget_range(uintptr_t start, uintptr_t end);
// In a new fork child, whose slot has no calls yet.
void call_sites_forked(void);

// The registers of an x86-64 thread, as ptrace shows them.
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>

#include "instrument/arch.h"

enum { CODE_SEGMENT_64 = 0x33, PLAIN_FLAGS = 0x202 };

const char shadow_stack_status_key[] = "x86_Thread_features:";
static const char syscall_instruction[] = {0x0f, 0x05};

#define AT(name) offsetof(struct user_regs_struct, name)
static const size_t register_offsets[] = {AT(rax), AT(rcx), AT(rdx), AT(rbx), AT(rsp), AT(rbp),
					  AT(rsi), AT(rdi), AT(r8),  AT(r9),  AT(r10), AT(r11),
					  AT(r12), AT(r13), AT(r14), AT(r15)};

struct user_regs_struct registers_read(pid_t id)
{
	struct user_regs_struct registers = {.orig_rax = -1};
	ptrace(PTRACE_GETREGS, id, 0, &registers);
	return registers;
}

void registers_write(pid_t id, const struct user_regs_struct *registers)
{
	ptrace(PTRACE_SETREGS, id, 0, registers);
}

enum escape_reason registers_obstacle(const struct user_regs_struct *registers)
{
	if (registers->cs != CODE_SEGMENT_64)
		return ESCAPE_FORMAT;
	return registers->gs_base ? ESCAPE_SEGMENT : ESCAPE_NONE;
}

// The kernel has put this result in place before it looks at the call's number.
bool registers_are_entering_call(const struct user_regs_struct *registers)
{
	return (long)registers->rax == -ENOSYS;
}

// A thread that is about to run a handler still has the number of its last call, but `syscall` leaves the
// address after it in %rcx.
struct traced_syscall registers_call(const struct user_regs_struct *registers)
{
	return (struct traced_syscall){registers->rcx == registers->rip ? (long)registers->orig_rax : -1,
				       (long)registers->rax,
				       registers->rip,
				       {registers->rdi, registers->rsi, registers->rdx}};
}

void registers_set_call(struct user_regs_struct *registers, long number, long result)
{
	registers->orig_rax = number;
	registers->rax = result;
}

void registers_rewind_call(struct user_regs_struct *registers)
{
	registers->rax = registers->orig_rax;
	registers->rip -= sizeof(syscall_instruction);
}

void registers_reenter_call(struct user_regs_struct *registers, long result)
{
	registers_set_call(registers, (long)registers->rax, result);
	registers->rcx = registers->rip += sizeof(syscall_instruction);
	registers->r11 = registers->eflags;
}

struct thread_state registers_to_state(const struct user_regs_struct *registers)
{
	struct thread_state state = {.registers.flags = registers->eflags, .pc = registers->rip};
	for (int i = 0; i < GENERAL_REGISTERS; i++)
		memcpy(&state.registers.general[i], (const char *)registers + register_offsets[i],
		       sizeof(uint64_t));
	return state;
}

void registers_from_state(struct user_regs_struct *registers, const struct thread_state *state)
{
	for (int i = 0; i < GENERAL_REGISTERS; i++)
		memcpy((char *)registers + register_offsets[i], &state->registers.general[i],
		       sizeof(uint64_t));
	registers->eflags = state->registers.flags;
	registers->rip = state->pc;
	registers->gs_base = 0;
	registers->orig_rax = -1;
}

static void divert(struct user_regs_struct *registers, uintptr_t pc)
{
	registers->rip = pc;
	registers->eflags = PLAIN_FLAGS;
	registers->orig_rax = -1;
}

void registers_prepare_function(struct user_regs_struct *registers, uintptr_t function,
				uintptr_t stack_pointer, uintptr_t argument)
{
	divert(registers, function);
	registers->rsp = stack_pointer - sizeof(uintptr_t); // as after a call
	registers->rdi = argument;
}

void registers_prepare_syscall(struct user_regs_struct *registers, uintptr_t pc, long number,
			       const uint64_t arguments[6])
{
	divert(registers, pc);
	registers->rax = number;
	registers->rdi = arguments[0];
	registers->rsi = arguments[1];
	registers->rdx = arguments[2];
	registers->r10 = arguments[3];
	registers->r8 = arguments[4];
	registers->r9 = arguments[5];
}

const char *find_syscall_instruction(const void *code, size_t bytes)
{
	return memmem(code, bytes, syscall_instruction, sizeof(syscall_instruction));
}

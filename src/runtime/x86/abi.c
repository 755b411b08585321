// How programs call functions and the kernel on x86-64 Linux.
#include <asm/prctl.h>

#include "runtime/base/base.h"
#include "runtime/base/peek.h"
#include "runtime/x86/cpu.h"

enum { SYSCALL_BYTES = 2, ARCH_ENABLE_SHADOW_STACK = 0x5001 };
#define VSYSCALL_PAGE 0xffffffffff600000ul

uint64_t cpu_call_argument(const struct cpu *cpu, int number)
{
	return cpu->registers.general[argument_register(number)];
}

uintptr_t cpu_return_address(const struct cpu *cpu)
{
	return peek_word(cpu->registers.general[RSP]);
}

uintptr_t cpu_stack_pointer_after_return(const struct cpu *cpu)
{
	return cpu->registers.general[RSP] + sizeof(uintptr_t);
}

uint64_t cpu_call_result(const struct cpu *cpu)
{
	return cpu->registers.general[RAX];
}

void cpu_set_call_result(struct cpu *cpu, uint64_t result)
{
	cpu->registers.general[RAX] = result;
}

uintptr_t return_slot_for(uintptr_t stack_pointer)
{
	return stack_pointer - sizeof(uintptr_t);
}

long cpu_read_syscall(const struct cpu *cpu, uint64_t arguments[6])
{
	static const enum reg sources[6] = {RDI, RSI, RDX, R10, R8, R9};
	for (size_t i = 0; i < ARRAY_LENGTH(sources); i++)
		arguments[i] = cpu->registers.general[sources[i]];
	return (int)cpu->registers.general[RAX];
}

void cpu_finish_syscall(struct cpu *cpu, long result)
{
	cpu->pc += SYSCALL_BYTES;
	cpu->registers.general[RAX] = result;
	cpu->registers.general[RCX] = cpu->pc;
	cpu->registers.general[R11] = cpu->registers.flags;
}

bool syscall_uses_thread_register(long number, const uint64_t arguments[6])
{
	int request = (int)arguments[0];
	return number == SYS_arch_prctl && (request == ARCH_SET_GS || request == ARCH_GET_GS);
}

bool syscall_enables_shadow_stack(long number, const uint64_t arguments[6])
{
	return number == SYS_arch_prctl && (int)arguments[0] == ARCH_ENABLE_SHADOW_STACK;
}

bool is_emulated_by_kernel(uintptr_t pc)
{
	return pc - VSYSCALL_PAGE < PAGE_BYTES;
}

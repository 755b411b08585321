#include "runtime/x86/cpu.h"

#include <asm/prctl.h>

#include "runtime/base/base.h"
#include "runtime/shared/session_file.h"
#include "runtime/translation/blocks.h"

#define CHECK_OFFSET(field, offset) \
	_Static_assert(offsetof(struct cpu, field) == (offset), #field " has moved")
CHECK_OFFSET(registers.general, CPU_REGISTERS);
CHECK_OFFSET(registers.flags, CPU_FLAGS);
CHECK_OFFSET(pc, CPU_PC);
CHECK_OFFSET(resume_at, CPU_RESUME_AT);
CHECK_OFFSET(runtime_stack, CPU_RUNTIME_STACK);
CHECK_OFFSET(self, CPU_SELF);
CHECK_OFFSET(exit, CPU_EXIT);
CHECK_OFFSET(signal_waiting, CPU_SIGNAL_WAITING);
CHECK_OFFSET(arch.spills, CPU_SPILLS);

void cpu_init(struct cpu *cpu, uintptr_t runtime_stack)
{
	cpu->self = cpu;
	cpu->runtime_stack = runtime_stack;
	cpu->arch.leave_cache = leave_cache;
	for (int table = 0; table < 4; table++) {
		int bits = 1 << table;
		uint8_t *counts = cpu->arch.set_bits[table];
		for (int byte = 1; byte < 256; byte++) {
			int lanes = byte & ((1 << bits) - 1);
			counts[byte] = lanes ? counts[lanes & (lanes - 1)] + 1 : 0;
		}
	}
}

void cpu_attach(struct cpu *cpu)
{
	if (sys(SYS_arch_prctl, ARCH_SET_GS, cpu) < 0)
		fatal("this kernel does not let a program set %gs; use --backend pmu");
}

// Zeroing a register takes an issue slot and no execution unit. Some cores fuse or drop no-ops.
uint64_t cpu_time_issue_slots(void)
{
	enum { PER_ITERATION = 120 };
	uint64_t start = read_cycles();
	for (int iteration = 0; iteration < PROBED_ISSUE_SLOTS / PER_ITERATION; iteration++)
		__asm__ volatile(".rept %c0; xor %%r8d, %%r8d; .endr" : : "i"(PER_ITERATION) : "r8", "cc");
	return read_cycles() - start;
}

void cpu_read_tile_config(struct cpu *cpu)
{
	struct {
		uint8_t header[16];
		uint16_t row_bytes[16];
		uint8_t rows[16];
	} config;
	__asm__ volatile("sttilecfg %0" : "=m"(config));
	for (int tile = 0; tile < TILE_REGISTERS; tile++) {
		cpu->arch.tile_bytes[tile] = (uint64_t)config.rows[tile] * config.row_bytes[tile];
		// Each 32-bit element of the destination takes one step for each in a row of the left source.
		for (int left = 0; left < TILE_REGISTERS; left++)
			cpu->arch.tile_products[TILE_REGISTERS * tile + left] =
				cpu->arch.tile_bytes[tile] / 4 * (config.row_bytes[left] / 4);
	}
}

void cpu_start_program(struct cpu *cpu, uintptr_t entry, uintptr_t stack_pointer)
{
	enum { INITIAL_FLAGS = 0x202 };
	cpu->registers = (struct register_file){.general[RSP] = stack_pointer, .flags = INITIAL_FLAGS};
	cpu->pc = entry;
}

uintptr_t cpu_stack_pointer(const struct cpu *cpu)
{
	return cpu->registers.general[RSP];
}

void cpu_set_stack_pointer(struct cpu *cpu, uintptr_t stack_pointer)
{
	cpu->registers.general[RSP] = stack_pointer;
}

uint64_t cpu_register(const struct cpu *cpu, int number)
{
	return cpu->registers.general[number];
}

void cpu_restore_spilled(struct cpu *cpu, register_set spilled)
{
	for (unsigned left = spilled; left; left &= left - 1)
		cpu->registers.general[__builtin_ctz(left)] = cpu->arch.spills[__builtin_ctz(left)];
}

uintptr_t cpu_branch_target(const struct cpu *cpu)
{
	return cpu->registers.general[R11];
}

int64_t cpu_unfinished_units(const struct cpu *cpu, const struct block *block)
{
	return block->repeats ? (int64_t)cpu->registers.general[RCX] : cpu->arch.last_units;
}

struct unwind_registers cpu_unwind_registers(const struct cpu *cpu, register_set spilled)
{
	const uint64_t *general = cpu->registers.general;
	return (struct unwind_registers){cpu->pc, general[RSP],
					 spilled & REGISTER_BIT(RBP) ? cpu->arch.spills[RBP] : general[RBP]};
}

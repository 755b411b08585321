#include "runtime/x86/cpu.h"

#include <asm/prctl.h>

#include "runtime/base/base.h"
#include "runtime/shared/session_file.h"

void cpu_init(struct cpu *cpu, uintptr_t stack_top)
{
	cpu->self = cpu;
	cpu->stack_top = stack_top;
	cpu->leave_cache = leave_cache;
	for (int table = 0; table < 4; table++) {
		int bits = 1 << table;
		uint8_t *counts = cpu->set_bits[table];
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
	enum { PER_ROUND = 120 };
	uint64_t start = read_cycles();
	for (int round = 0; round < PROBED_ISSUE_SLOTS / PER_ROUND; round++)
		__asm__ volatile(".rept %c0; xor %%r8d, %%r8d; .endr" : : "i"(PER_ROUND) : "r8", "cc");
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
		cpu->tile_bytes[tile] = (uint64_t)config.rows[tile] * config.row_bytes[tile];
		// Each 32-bit element of the destination takes one step for each in a row of the left source.
		for (int left = 0; left < TILE_REGISTERS; left++)
			cpu->tile_products[TILE_REGISTERS * tile + left] =
				cpu->tile_bytes[tile] / 4 * (config.row_bytes[left] / 4);
	}
}

void cpu_copy_program_state(struct cpu *to, const struct cpu *from)
{
	memcpy(to->registers, from->registers, sizeof(to->registers));
	to->flags = from->flags;
	to->pc = from->pc;
}

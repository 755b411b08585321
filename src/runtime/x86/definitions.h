// The types, constants and inline functions that arch.h asks of x86-64. Generic files see all of this, so the
// names of registers are kept out of it.
#pragma once

#include <elf.h>
#include <signal.h>
#include <stdint.h>
#include <ucontext.h>

#include "runtime/x86/cpu_offsets.h"
#include "runtime/x86/cpuid_rules.h"

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };
enum { NATIVE_ELF_MACHINE = EM_X86_64, RELATIVE_RELOCATION = R_X86_64_RELATIVE };
enum { MAX_INSTRUCTION_BYTES = 15 };
// Each instruction has three words at most, but the last, which may be a gather.
enum { MAX_BLOCK_WORDS = 256 };
enum { GENERAL_REGISTERS = 16, TILE_REGISTERS = 8 };

typedef uint16_t register_set;
enum { PARKABLE_REGISTERS = 1 << 11 }; // %r11, which compilers use least

struct register_file {
	uint64_t general[GENERAL_REGISTERS]; // in the order of their encodings
	uint64_t flags;
};

struct arch_state {
	uint64_t spills[GENERAL_REGISTERS];
	void (*leave_cache)(void);
	int64_t last_units;
	uint8_t gather_indices[64];
	uint8_t set_bits[4][256]; // how many of the low 1, 2, 4 and 8 bits of a byte are set
	uint64_t tile_bytes[TILE_REGISTERS];
	uint64_t tile_products[TILE_REGISTERS * TILE_REGISTERS];
};

// ucontext_t as the kernel has it: glibc's goes on further.
struct signal_context {
	unsigned long flags;
	void *link;
	stack_t stack;
	mcontext_t machine;
	uint64_t mask;
};

static inline long raw_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;
	long result;
	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return result;
}

static inline uint64_t read_cycles(void)
{
	return __builtin_ia32_rdtsc();
}

static inline void spin_pause(void)
{
	__builtin_ia32_pause();
}

static inline uint32_t crc32c_of_zeros(uint32_t seed)
{
	__asm__("crc32l %1, %0" : "+r"(seed) : "r"(0));
	return seed;
}

static inline struct thread *current_thread(void)
{
	struct thread *thread;
	__asm__("mov %%gs:%c1, %0" : "=r"(thread) : "i"(CPU_SELF));
	return thread;
}

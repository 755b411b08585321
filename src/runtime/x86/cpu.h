// What the files of x86/ need of a thread's state, beyond arch.h. They reach struct cpu through %gs.
#pragma once

#include "runtime/arch.h"
#include "runtime/x86/registers.h"

enum { ALIGNMENT_CHECK_FLAG = 1 << 18 };

static inline int argument_register(int number)
{
	return number == 0 ? RDI : number == 1 ? RSI : RDX;
}

// Refreshes the tile sizes after the program has loaded an AMX configuration.
void cpu_read_tile_config(struct cpu *cpu);

// These two are in switch.S.
#pragma GCC visibility push(hidden)

// Saves the registers, then goes on to enter_runtime.
void leave_cache(void);
// The end of every lookup chain: the target is in %r11, and %rcx and %r11 are spilled.
void lookup_missed(void);

#pragma GCC visibility pop

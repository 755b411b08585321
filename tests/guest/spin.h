// A loop of a known number of AArch64 instructions, which the guest's event tables count as flops.
#pragma once

#include <stdint.h>

// `instructions` is even, and at least 2.
static inline void spin(uint64_t instructions)
{
	__asm__ volatile("1: subs %0, %0, 2\n b.ne 1b" : "+r"(instructions) : : "cc");
}

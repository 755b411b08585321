// The general registers of x86-64, and sets of them.
#pragma once

// In the order of their encodings.
enum reg { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, REGISTER_COUNT };
enum { NO_REGISTER = REGISTER_COUNT, ALL_REGISTERS = (1 << REGISTER_COUNT) - 1 };
#define REGISTER_BIT(reg) (1u << (reg))

// Of a set that is not empty.
static inline int highest_register(unsigned set)
{
	return 31 - __builtin_clz(set);
}

// What CPUID answers under --isa. rlprof writes the rules into the session, and the runtime applies them.
#pragma once

#include <stdint.h>

enum { CPUID_EAX, CPUID_EBX, CPUID_ECX, CPUID_EDX, CPUID_REGISTERS };
enum { MAX_CPUID_RULES = 24, ANY_SUBLEAF = -1 };

struct cpuid_rule {
	uint32_t leaf;
	int32_t subleaf;
	uint32_t set[CPUID_REGISTERS];
	uint32_t from_host[CPUID_REGISTERS]; // the bits that are the real CPU's
};

// The first rule that matches applies, and a leaf with none is all zeros. With no rules, CPUID is left alone.
struct isa_rules {
	uint32_t count;
	struct cpuid_rule items[MAX_CPUID_RULES];
};

// Stands in for the CPUID instruction under --isa.
#pragma once

#include "runtime/x86/cpu.h"

bool cpuid_is_emulated(void);
void cpuid_emulate(struct cpu *cpu);

// Where switch.S finds the fields of struct cpu, from %gs. cpu.c checks them.
#pragma once

#define CPU_REGISTERS 0
#define CPU_FLAGS 128
#define CPU_PC 136
#define CPU_RESUME_AT 144
#define CPU_RUNTIME_STACK 152
#define CPU_SELF 160
#define CPU_EXIT 168
#define CPU_SIGNAL_WAITING 172
#define CPU_SPILLS 200

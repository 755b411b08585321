// Where switch.S finds the fields of struct cpu, from %gs. cpu.h checks them.
#pragma once

#define CPU_REGISTERS 0
#define CPU_FLAGS 128
#define CPU_PC 136
#define CPU_RESUME_AT 144
#define CPU_STACK_TOP 152
#define CPU_SELF 160
#define CPU_EXIT 168
#define CPU_SIGNAL_WAITING 172
#define CPU_SPILLS 176

// The value of cpu.exit after an indirect branch whose target had no landing.
#define LOOKUP_EXIT 1

// guest_syscall() returns this when a signal has to be delivered first. It is the kernel's own
// ERESTARTSYS, which no system call returns.
#define SYSCALL_RESTART (-512)

// glibc and musl keep this signal for themselves, so programs neither wait for it nor block it for long.
#define TICK_SIGNAL 33
#define TICK_BIT (1ul << (TICK_SIGNAL - 1))
// The value that comes with the runtime's own.
#define TICK_COOKIE 0x726c7072

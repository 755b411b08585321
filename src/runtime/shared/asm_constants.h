// Numbers that the runtime's assembly needs as well as C, which is why they are macros.
#pragma once

// The value of cpu.exit after an indirect branch whose target was not in the lookup tables.
#define LOOKUP_EXIT 1

// guest_syscall() returns this when a signal has to be delivered first. It is the kernel's own
// ERESTARTSYS, which no system call returns.
#define SYSCALL_RESTART (-512)

// glibc and musl keep this signal for themselves, so programs neither wait for it nor block it for long.
#define TICK_SIGNAL 33
#define TICK_BIT (1ul << (TICK_SIGNAL - 1))
// The runtime's own ticks carry this value, which tells them from the program's uses of the signal.
#define TICK_COOKIE 0x726c7072

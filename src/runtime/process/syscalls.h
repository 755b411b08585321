// The program's system calls. Most go straight to the kernel.
#pragma once

#include <stdint.h>

struct thread;

// With cpu.pc at the syscall instruction, where it stays if the call has to be made again.
void syscall_handle(struct thread *thread);
// Makes a call on the program's time.
long syscall_pass(struct thread *thread, long number, const uint64_t arguments[6]);

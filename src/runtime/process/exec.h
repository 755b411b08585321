// Follows the program through execve, and keeps /proc/self/exe naming the program, not the runtime.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

// execve and execveat. Returns only on failure.
long emulate_exec(struct thread *thread, long number, const uint64_t arguments[6]);
void exec_release_scratch(struct thread *thread);

bool names_own_executable(uintptr_t path_address);
bool names_own_proc_entry(uintptr_t path_address, const char *entry);
long emulate_readlink_of_executable(uintptr_t buffer, long size);

// System calls that change what is mapped, and so what is code and which memory an address holds.
#pragma once

#include <stdint.h>

struct existing_mapping;
struct thread;

long emulate_mapping(struct thread *thread, long number, uint64_t arguments[6]);
// A write to /proc/self/mem changes code whatever its protection. Calls that write go through here.
void mappings_note_memory_file(int fd);
long emulate_write(struct thread *thread, long number, const uint64_t arguments[6]);
// For calls whose second argument is a buffer that they fill, and whose result is how much of it.
long emulate_read(struct thread *thread, long number, const uint64_t arguments[6]);
// Records that the main stack, from `top` down, is executable.
void mappings_note_executable_stack(uintptr_t top);
// For what a program had mapped before it was taken over.
void mappings_note_existing(const struct existing_mapping *mapping);

// What the runtime uses in place of libc. It lives inside the program but shares nothing with it: no
// heap, stack, TLS, descriptors or floating-point state.
#pragma once

#include <stddef.h>
#include <string.h>

#include "runtime/base/sys.h"
#include "runtime/base/text.h"

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static inline uintptr_t align_down(uintptr_t value, uintptr_t alignment)
{
	return value & ~(alignment - 1);
}

static inline uintptr_t align_up(uintptr_t value, uintptr_t alignment)
{
	return align_down(value + alignment - 1, alignment);
}

static inline void atomic_add(uint64_t *total, uint64_t amount)
{
	if (amount)
		__atomic_add_fetch(total, amount, __ATOMIC_RELAXED);
}

_Noreturn void fatal(const char *message);

// Zeroed private memory that costs nothing until it is touched, or NULL.
void *reserve_memory(size_t bytes, int protection);

// Like reserve_memory(), for memory that is kept until the process leaves the translator. Reserve it at
// start-up.
void *reserve_lasting_memory(size_t bytes, int protection);
void release_lasting_memory(void);

// For memory that fills from `start`, of which `bytes` more are about to be used. One system call maps many
// pages for less than their faults would cost.
void prefault_ahead(char *start, size_t used, size_t bytes);

// Zeroes part of the runtime's private, anonymous memory. In a fork child, memset() would copy its pages
// first.
void discard_memory(void *start, size_t bytes);

// One lock guards all that the threads of an address space share. No thread holds it in translated code.
void runtime_lock(void);
void runtime_unlock(void);

// Zeroed memory that is never freed. Hold the lock, and check arena_nearly_full() before each translation.
bool arena_init(void);
void *arena_allocate(size_t bytes);
bool arena_nearly_full(void);
size_t arena_used(void);

extern __attribute__((visibility("hidden"))) char *arena_start;

// Translated code names arena objects in 32 bits. No object has offset 0.
static inline uint32_t arena_offset(const void *object)
{
	return (uint32_t)((const char *)object - arena_start);
}

static inline void *arena_object(uint32_t offset)
{
	return arena_start + offset;
}

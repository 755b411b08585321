// Reads the frames of CPython from its memory. A thread may be stopped in the middle of changing them, so
// nothing there is trusted.
#pragma once

#include "runtime/base/loaded_elf.h"
#include "runtime/base/peek.h"

enum { NO_SCRIPT_LINE = 0 };

// Looks whether a file is an interpreter. Hold the lock.
void python_examine(const struct loaded_elf *elf, uint16_t mapping);

// The address of the calling thread's PyThreadState, or 0. `known` is what this last returned.
uintptr_t python_own_thread_state(uintptr_t known);

struct python_walk {
	peek_function *read;
	uintptr_t frame; // the next, or 0 at the end
};

struct python_walk python_walk_start(uintptr_t thread_state, peek_function *read);
// Moves out by a frame, and returns its index in process_data.script_lines, or NO_SCRIPT_LINE. Do not hold
// the lock.
uint32_t python_walk_step(struct python_walk *walk);

// In a new fork child, whose slot has no lines yet.
void python_forked(void);

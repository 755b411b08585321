// Keeps track of which array each address belongs to, and of how large each array is. An *array* here is all
// the memory of one origin: a call path that allocates, a static variable, a mapped file or the stacks.
//
// Calls to `free` are not followed. Memory keeps its array until it is used again, which also suits the
// threads that have yet to drain their last accesses to it.
#pragma once

#include "runtime/shared/session_file.h"

struct thread;

// Any thread may call this, with no lock.
struct array_span arrays_find(uintptr_t address);

// Do not hold the lock. For munmap before it is made, and for the other mapping calls after they have
// succeeded, while the thread's state is in thread->cpu.
void arrays_note_mapping_call(struct thread *thread, long number, const uint64_t arguments[6],
			      uintptr_t result);

// Hold the lock for the rest.

// Finds or adds an array. `which` is as the path in struct array_record.
uint16_t arrays_of_origin(enum origin origin, uint16_t mapping, uint32_t which);
// Puts `block` in place of those that it overlaps. Returns false if there were any, or there is no room.
bool arrays_add_block(struct extent block);
// For a block that realloc is about to replace.
void arrays_release_block(uintptr_t address);
// A small block has been allocated here, so whatever other block was here has been freed.
void arrays_note_small_block(uintptr_t address, uint64_t bytes);
void arrays_add_mapping(uintptr_t start, uintptr_t end, uint16_t array);

void arrays_note_main_stack(uintptr_t top);
void arrays_copy_to_child(struct process_data *data);

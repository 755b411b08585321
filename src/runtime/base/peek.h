// Reads the program's memory where a pointer may be wild. A tick is handled with all signals blocked, so a
// fault would kill the program; the kernel is therefore asked about each page first.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KNOWN_PAGES = 256 };

// The pages that one thread has found readable since the mappings last changed.
struct readable_pages {
	uint64_t mapping_changes;
	uintptr_t last_bytes[KNOWN_PAGES];
};

// Call before and after each system call that can make memory unreadable.
void peek_note_mapping_change(void);

typedef bool peek_function(void *to, uintptr_t from, size_t bytes);

// These are for memory that no other thread is about to unmap, such as the caller's own stack.
bool peek_is_readable(uintptr_t address, size_t bytes);
bool peek(void *to, uintptr_t from, size_t bytes);
// Returns 0 where the word cannot be read.
uintptr_t peek_word(uintptr_t address);

// For memory that another thread is using. It takes a system call, which a sandbox may refuse.
bool peek_at_other_thread(void *to, uintptr_t from, size_t bytes);

// A cache holds memory, not addresses. So each sampled line has a tag that says which memory it is:
//
// - A line of a file or of shared memory has the same tag at any address, in any process.
// - A fork child inherits its parent's tags, and gets a new one for each line that it writes.
// - A new mapping at an old address gets new tags.
// - Anonymous memory that was never written is the kernel's one page of zeros.
//
// Tags are kept by group (line_sample.h) in a radix tree, which threads share without a lock.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TAG_BITS = 42 };
#define UNWRITTEN_TAG UINT64_MAX

bool line_tags_init(void);
void line_tags_forked(void);

// Of a line in the last cache's sample. Do not hold the lock.
uint64_t line_tag(uintptr_t line, bool is_written);
// Whether the sampled line of this address's group was unwritten when it was last seen.
bool line_tags_show_unwritten(uintptr_t address);

// Hold the lock for the rest.

// The addresses now have other memory.
void line_tags_forget(uintptr_t start, uintptr_t bytes);
void line_tags_move(uintptr_t from, uintptr_t to, uintptr_t bytes);
// A number for memory that is shared but has no name.
uint64_t line_tags_new_identity(void);

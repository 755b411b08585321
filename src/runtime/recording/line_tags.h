// A cache holds memory, not addresses. So each sampled line has a tag that says which memory it is:
//
// - A line of a file or of shared memory has the same tag at any address, in any process.
// - A fork child inherits its parent's tags, and either gets a new one for each line that it writes.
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
// Hold the lock in the parent, and call this before the fork.
void line_tags_before_fork(void);
void line_tags_forked(void);
// After a fork that failed, with `true`; or in a process that is about to end or exec.
void line_tags_stop_sharing(bool is_failed_fork);

// Of a line in the last cache's sample. Do not hold the lock. `faults` starts as 0 for each batch of calls.
uint64_t line_tag(uintptr_t line, bool is_written, uint64_t *faults);
// For the bytes that a system call has stored. Do not hold the lock.
void line_tags_note_written(uintptr_t start, uintptr_t bytes);
// Whether the sampled line of this address's group was unwritten when it was last seen.
bool line_tags_show_unwritten(uintptr_t address);

// Hold the lock for the rest.

// The addresses now have other memory.
void line_tags_forget(uintptr_t start, uintptr_t bytes);
void line_tags_move(uintptr_t from, uintptr_t to, uintptr_t bytes);
// A number for memory that is shared but has no name.
uint64_t line_tags_new_identity(void);

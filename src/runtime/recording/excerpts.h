// Takes excerpts (excerpt_slot.h). Meanwhile the thread runs fragments of one block that are never linked, so
// it is back in the runtime after each. They leave their words in struct cpu, and count and trace as usual.
#pragma once

#include "runtime/shared/excerpt_slot.h"

struct block;
struct thread;

enum { KNOWN_BLOCKS = 512 };

// A block's translation for excerpts.
struct excerpt_code {
	const struct fragment *fragment;
	struct excerpt_block *description;
};

struct thread_excerpt {
	uint64_t due_weight_ns; // not 0 if one is to begin
	uint64_t cost_ns;       // of all so far

	// Of the open one.
	struct excerpt_header *header; // NULL if there is none
	struct excerpt_slot *slot;
	const struct excerpt_block *running;
	struct known_block {
		const struct excerpt_block *description;
		uint32_t offset;
	} known[KNOWN_BLOCKS]; // some of those in its code
};

// Call at a tick that found the thread in `block`, `ns` of the program's time after the last one. If this
// returns true, make the thread enter the dispatcher.
bool excerpt_is_due(struct thread *thread, const struct block *block, uint64_t ns);

// These return the code to run for the block at cpu.pc, or 0 if the thread is to go on as usual. The
// dispatcher calls the first last of all, and the second before all else while an excerpt is open.
uintptr_t excerpt_begin(struct thread *thread);
uintptr_t excerpt_continue(struct thread *thread);

static inline bool excerpt_is_open(const struct thread_excerpt *excerpt)
{
	return excerpt->header;
}

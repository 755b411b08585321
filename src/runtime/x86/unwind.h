// Walks a stack of the program's. Its return addresses are its own, so its .eh_frame applies. Where that is
// missing or wrong, as in hand-written kernels, the stack is searched for the next frame that it does
// explain. Nothing on the stack is trusted, and a walk only ever moves up.
#pragma once

#include "runtime/x86/call_sites.h"

// The registers that a walk needs.
struct stack_top {
	uintptr_t pc, sp, bp;
};

struct stack_frame {
	const struct site *site;
	uintptr_t sp, bp;
	uintptr_t stack_start, stack_end; // all addresses, until the walk has had to guess
};

// Its `site` is NULL if the pc holds no code.
struct stack_frame unwind_start(struct stack_top top);
// Moves to the caller's frame, or returns false at the end of what can be told.
bool unwind_step(struct stack_frame *frame);

// Where the return address lies that leads into a frame that unwind_step() has found.
static inline uintptr_t return_slot(const struct stack_frame *frame)
{
	return frame->sp - sizeof(uintptr_t);
}

// A call path as its author would tell it. Inlined calls and tail calls are put back, Python's frames take
// the place of its interpreter's, and a worker thread's calls go on from those of the thread that it works
// for.
#pragma once

#include "records/frames.h"

// The outermost first. Starts as all zeros, and may be used again; the caller frees `items`.
struct stack {
	const struct frame **items;
	size_t count, capacity;
};

// `leaf` is where the path leads, and may have NO_FUNCTION.
void stack_resolve(struct stack *stack, struct frames *frames, uint32_t path, struct code_address leaf);

// The innermost line of the user's own code, or NULL.
const struct frame *stack_own_line(const struct stack *stack);
// The same for a path alone, such as that of an allocation.
const struct frame *path_own_line(struct frames *frames, uint32_t path);

// A counter in memory takes some 8 cycles from one increment to the next, which a short loop cannot hide.
// Unrolling would hide it, but changes how the loop is predicted and prefetched. So such a loop keeps its
// count in a register that it does not use:
//
//		(spill %r)
//		mov	%gs:counter, %r
//	1:	(the blocks, with  lea 1(%r), %r  before the last)
//		jcc	1b
//		mov	%r, %gs:counter		(and likewise at each side exit)
//		(restore %r)
#pragma once

#include "instrument/runtime/x86/draft.h"

enum { TIGHT_LOOP_START_BYTES = 18 };

// The register to count in, or NO_REGISTER if the loop is not tight.
int tight_loop_register(struct block *const steps[], int step_count);

// The state at the start of a step of any fragment.
struct mark tight_loop_state(const struct draft *draft, int step);

void tight_loop_emit_start(struct draft *draft);
void tight_loop_emit_count(struct draft *draft);
void tight_loop_emit_end(struct draft *draft, const struct instruction *last);
void tight_loop_emit_leave(struct draft *draft);

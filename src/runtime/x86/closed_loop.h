// A closed loop jumps back within its fragment, so two things can be done once for each visit, and not in
// every iteration. A *visit* lasts from entering the loop to leaving it.
//
// A counter in memory takes some 8 cycles from one increment to the next, which a short loop cannot hide.
// Unrolling would hide it, but changes how the loop is predicted and prefetched. So a *tight* loop keeps its
// count in a register that it does not use. And a traced loop with streams appends one entry for the visit.
//
//		(append a loop entry, with the inputs and the count)
//		(spill %r)
//		mov	%gs:counter, %r
//	1:	(the blocks, with  lea 1(%r), %r  before the last)
//		jcc	1b
//		(complete the loop entry)	(and likewise at each side exit)
//		mov	%r, %gs:counter
//		(restore %r)
#pragma once

#include "runtime/x86/emitter.h"

// The register to count in, or NO_REGISTER if the loop is not tight.
int closed_loop_count_register(const struct fragment_outline *outline);
bool closed_loop_can_have_streams(const struct fragment_outline *outline, int count_register);

// The state at the start of a step of any fragment.
struct recovery_point closed_loop_state(const struct emitter *emitter, int step);

// The loop starts after `padding` bytes of no-ops.
void closed_loop_emit_start(struct emitter *emitter, int padding);
void closed_loop_emit_count(struct emitter *emitter);
void closed_loop_emit_end(struct emitter *emitter, const struct instruction *last);
void closed_loop_emit_leave(struct emitter *emitter);

// Where in a 64-byte block the emitter's loop should start.
int closed_loop_alignment(const struct emitter *emitter);

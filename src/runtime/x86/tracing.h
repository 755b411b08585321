// Makes the traced version of a block show its accesses to the cache models, in the cheaper of two ways.
//
// Hot code tests whether the line is one that the models sample (line_sample.h), and only then leaves its
// way to append an entry:
//
//		lea	address, %r
//		shl	$26, %r			(the line's number, in the high half)
//		crc32	%r, %r
//		test	%gs:sample_mask, %r
//		jz	hit			hit:	(append an entry)
//	back:	(restore %r)				jmp	back
//
// That needs a place nearby where the flags are dead. Other accesses, and all of cold code, append an entry
// every time, which takes less code.
#pragma once

#include "runtime/x86/emitter.h"

void tracing_begin_fragment(void);
// `covered` has a bit for each instruction that a loop's streams account for.
void tracing_begin_block(struct emitter *emitter, const struct listing *listing, uint64_t covered);
// Call before each instruction in turn.
void tracing_emit(struct emitter *emitter, int instruction);
// Call after the fragment's own code.
void tracing_emit_hits(struct emitter *emitter);

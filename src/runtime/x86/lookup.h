// Indirect branches. The low 16 bits of the target pick a table entry, which leads to a chain of
// landings. Each landing checks for its own address, without touching the flags:
//
//	branch:	(spill %rcx and %r11, target to %r11)	landing: mov	$-pc, %rcx
//		movzwl	%r11w, %ecx				 lea	(%rcx,%r11), %rcx
//		jmp	*table(,%rcx,8)				 jrcxz	1f
//								 jmp	next landing, or lookup_missed
//							1:	 (restore %rcx, and %r11 unless it is parked)
#pragma once

#include "runtime/x86/emitter.h"

enum { NEXT_LANDING_OFFSET = 17 };

// With the target in %r11.
void lookup_emit_jump(struct emitter *emitter);
// Runs on if %r11 holds `pc`. Returns the displacement of the jump that is taken if not.
int lookup_emit_check(struct emitter *emitter, uintptr_t pc);
// How many bytes before `start` a landing has to begin, so that its jump can be changed while it runs.
int lookup_landing_padding(uintptr_t start);
// The length of a superblock's landing, up to its entry.
int lookup_landing_bytes(struct block *const steps[], int step_count);
// It leaves %r11 to emitter_mark_entry().
void lookup_emit_landing(struct emitter *emitter);

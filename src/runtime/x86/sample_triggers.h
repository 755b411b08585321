// The code that leaves for the runtime when a sample of the call path is due (path_sampler.h). Each of these
// emits nothing in a fragment without triggers.
#pragma once

#include "runtime/x86/emitter.h"

// Whether each count of the fragment is followed by a countdown.
bool trigger_counts_down(const struct emitter *emitter);

// After a count, where the flags are dead:
//	dec	%gs:due
//	js	exit
void trigger_emit_with_flags(struct emitter *emitter);
// The same without flags, while %rcx is spilled.
void trigger_emit_in_rcx(struct emitter *emitter);
// The jrcxz of that countdown reaches only 127 bytes, so it leads to a longer jump, which this emits. Call it
// at the end of the way out that was counted, or else with `is_reached`, which costs a jump around it.
void trigger_emit_trampoline(struct emitter *emitter, bool is_reached);
// After a tight loop has stored its count. It overwrites the count register.
void trigger_emit_for_loop(struct emitter *emitter);

// After an access to a sampled line has been appended, where the flags are dead. Every superblock has this.
void trigger_emit_for_hit(struct emitter *emitter);

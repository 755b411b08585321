// The code that leaves for the runtime when a sample of the call path is due (path_sampler.h). Each of these
// emits nothing in a fragment without meters.
#pragma once

#include "runtime/x86/emitter.h"

// After a count, where the flags are dead:
//	dec	%gs:trigger
//	jle	exit
void meter_emit_with_flags(struct draft *draft);
// The same without flags, while %rcx is spilled.
void meter_emit_in_rcx(struct draft *draft);
// After a tight loop has stored its count. It overwrites the count register.
void meter_emit_for_loop(struct draft *draft);

// After an access to a sampled line has been appended, where the flags are dead. Every path has this.
void meter_emit_for_hit(struct draft *draft);

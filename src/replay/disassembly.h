// A loop's instructions, with what the replay found of each.
#pragma once

#include "replay/places.h"

// The runs of the instruction that marks an iteration, in the timed part of the excerpts.
double loop_iterations(const struct replayed_loop *loop);
// In bytes, or NAN if most of the site's accesses do not move alike.
double site_stride(const struct site *site);

const struct disassembly *disassembly_of(const struct replayed_loop *loop, double instruction_cycles,
					 const struct loop_source *source);

// Finds the instruction that is most to blame for each of a loop's causes, and the facts that show it.
#pragma once

#include "model/roofs.h"
#include "replay/disassembly.h"

// Gives a cost that has its savings its evidence.
void evidence_gather(struct loop_cost *cost, const struct replayed_loop *loop,
		     const struct loop_source *source, const struct roofs *roofs);

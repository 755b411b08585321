// Finds the instruction that is most to blame for each of a loop's causes, and the facts that show it.
#pragma once

#include "model/roofs.h"
#include "records/code.h"
#include "replay/excerpt.h"

// Gives a cost that has its savings its evidence and its disassembly. The loop has `share` of the run's time.
// Without `code`, there are no names and lines.
void evidence_gather(struct loop_cost *cost, const struct replayed_loop *loop, double share,
		     const struct code *code, const struct roofs *roofs);

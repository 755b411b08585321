// The figures under which a gated run's cost is worked out. They are the baseline's, so that any runner gives
// the same answer.
#pragma once

#include "cli/gating.h"

// Returns roofs with no core if the run needs no cost, or can have none. `own` are those of this machine.
struct roofs cost_machine_for(const struct gating *gating, const struct roofs *own);
// Returns -1 after a message if a gate names the cost and the run would have none.
int cost_machine_check(const struct gating *gating, const struct roofs *machine, bool uses_counters);
// Records in a result that has costs what they rest on.
void cost_machine_describe(struct result *result, const struct roofs *machine);

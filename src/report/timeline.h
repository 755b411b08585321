// The timeline in a line or two: its main phases, or else how its speed drifted.
#pragma once

#include "model/result.h"
#include "model/stages.h"

// The main phases. One names its function only if that has the phase's bound.
struct stages stages_to_show(const struct result *result);
// Returns words such as "memory-bound" or "idle".
const char *stage_verdict(const struct stage *stage);

// Leaves `text` NULL for a run that is alike from start to end.
void describe_phases(char **text, const struct result *result);

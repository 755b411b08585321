// The timeline in a line or two: its main phases, or else how its speed drifted.
#pragma once

#include "model/phases.h"
#include "model/result.h"

// The main phases. One names its function only if that has the phase's bound.
struct phases phases_to_show(const struct result *result);
// Returns words such as "memory-bound" or "idle".
const char *phase_verdict(const struct phase *phase);

// Leaves `text` NULL for a run that is alike from start to end.
void describe_phases(char **text, const struct result *result);

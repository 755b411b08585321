// The timeline in a line or two: its main phases, or else how its speed drifted.
#pragma once

#include "model/stages.h"

// "memory-bound", "idle".
const char *stage_verdict(const struct stage *stage);

// Leaves `text` NULL for a run that is alike from start to end.
void describe_phases(char **text, const struct result *result);

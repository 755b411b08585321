// When the costs of runs can be used. docs/gates.md says what a cost is.
#pragma once

#include "model/result.h"

// NULL if the run has a cost; otherwise a clause that says why not, to follow "since".
const char *cost_absence(const struct result *result);
// The cost of a rank, or of a launcher with its ranks, includes their polling for messages. That varies with
// their speeds.
bool cost_includes_polling(const struct result *result);

bool costs_have_same_figures(const struct result *old, const struct result *new);

// The number of page faults follows the system's setting for huge pages, so they count only where that is the
// same.
bool costs_leave_out_faults(const struct result *old, const struct result *new);
// Makes the cost of a point of either run fit to be compared with the other's.
void cost_make_comparable(struct point *point, const struct result *old, const struct result *new);

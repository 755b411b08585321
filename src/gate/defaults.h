// The gates that a baseline applies when none is named.
#pragma once

#include "gate/gates.h"
#include "model/result.h"

// Adds the gate on the cost if `run` and `baseline` allow it, and otherwise those on counts. Returns NULL, or
// a note that says why the cost is not held, for the caller to free.
char *defaults_add(struct gates *gates, const struct result *baseline, const struct result *run);
// Those on counts, for a baseline with this total.
void defaults_add_counts(struct gates *gates, const struct point *baseline);

// NULL if the default gate could hold later runs to this one's cost; otherwise a clause that says why not,
// for the caller to free.
char *defaults_reject_cost(const struct result *result);

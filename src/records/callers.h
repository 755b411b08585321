// Groups a table by its call paths: into functions with all that they call, lines of the user's own code, and
// stacks.
#pragma once

#include "records/frames.h"

// The measurement has its total and its functions. `kept` is as for functions_describe(). This reorders the
// table's rows.
void callers_describe(struct measurement *measurement, struct frames *frames, struct recording *recording,
		      const char *const kept[]);

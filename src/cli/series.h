// Runs the program as often as --repeat and --exact ask for, which without them is once.
#pragma once

#include "cli/backend.h"
#include "model/result.h"

// Fills in a result that is not yet placed under roofs, and the outcome of the last run. A run that fails or
// is interrupted is the last. Returns as launch_run() does.
int series_measure(const struct backend *backend, const struct run_options *options, struct result *result,
		   struct launch_outcome *outcome);

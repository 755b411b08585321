// Sets up a run as its gates need it, and as its baseline was recorded.
#pragma once

#include "cli/run_options.h"

// Before the backend is chosen: sets the source, caches and instruction set that the user left open.
void gated_run_fill_options(struct run_options *options);

// Refuses a run whose gates could not compare it with the baseline. `planned` has what is known of the result
// before the program starts. Returns -1 after a message.
int gated_run_check(const struct gating *gating, const struct result *planned);

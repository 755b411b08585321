// Finds the line that users would say allocates some memory, and the variable that gets it.
//
// That is the innermost line of their own code, unless its function is a *wrapper*, which only allocates for
// its callers. Then it is the line that calls the wrapper.
#pragma once

#include "records/array_sites.h"
#include "records/frames.h"

// Names sites of ORIGIN_CALL. Each tells something about the others, so they come together.
void allocation_lines_find(struct array_site *const sites[], size_t count, struct frames *frames);

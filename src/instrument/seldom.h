// Tells seldom code (see struct seldom_sums) from hot code.
#pragma once

#include "instrument/snapshot.h"

// Returns a flag for each block, for the caller to free.
bool *seldom_blocks_find(const struct snapshot *snapshot);

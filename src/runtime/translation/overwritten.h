// Blocks whose code was overwritten, and their translations, kept in case the code comes back. Trampolines
// take turns at one address millions of times, and translations are never freed. Hold the lock.
#pragma once

#include "runtime/translation/blocks.h"

// Call before the block is dropped.
void overwritten_keep(struct block *block);
// Returns the block that had this code, usable again but not yet to be found by its address; or NULL.
struct block *overwritten_revive(uintptr_t pc, int length, uint32_t checksum);

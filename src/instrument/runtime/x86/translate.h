// Turns blocks into a fragment.
#pragma once

#include "instrument/runtime/x86/draft.h"

// Only a path has more than one step. The fragment becomes the one that starts at steps[0]. Returns NULL,
// after dropping the block, if the code of one has changed. Hold the lock.
struct fragment *translate(enum fragment_kind kind, struct block *const steps[], int step_count);

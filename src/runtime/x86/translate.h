// Turns blocks into a fragment, which becomes the one that starts at the first of them. These return NULL,
// after dropping the block, if the code of one has changed. Hold the lock.
#pragma once

#include "runtime/translation/superblocks.h"
#include "runtime/x86/emitter.h"

struct fragment *translate_block(struct block *block, enum version version);
struct fragment *translate_path(struct block *const steps[], struct path_choice choice, enum version version);

// Sets the block's `excerpt_codes` instead, unless its code has changed.
void translate_for_excerpts(struct block *block, enum version version);

// Code that leaves an instruction's words for an excerpt in cpu.excerpt_words. It changes no flags.
#pragma once

#include "runtime/shared/excerpt_slot.h"
#include "runtime/x86/emitter.h"

// In the arena.
struct excerpt_block *excerpt_words_describe(const struct block *block, const struct listing *listing);

// Call these around each instruction in turn.
void excerpt_words_emit_before(struct emitter *emitter, const struct instruction *instruction);
void excerpt_words_emit_after(struct emitter *emitter, const struct shape *shape);

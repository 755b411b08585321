// Copies an instruction that does not branch, so that a RIP-relative operand still names the same address.
#pragma once

#include "runtime/x86/emitter.h"

// Advances emitter.state past the instruction.
void relocate_instruction(struct emitter *emitter, const struct instruction *instruction);

// The operand of an access that is not RIP-relative.
struct memory_operand access_memory(const struct instruction *instruction,
				    const struct memory_access *access);

// Copies an instruction that does not branch, so that a RIP-relative operand still names the same address.
#pragma once

#include "runtime/x86/emitter.h"

// Advances draft.state past the instruction.
void relocate_instruction(struct draft *draft, const struct instruction *instruction);

// The operand of an access that is not RIP-relative.
struct memory access_memory(const struct instruction *instruction, const struct access *access);

// A *listing* holds a block's instructions: a private copy of its bytes, and their shapes.
#pragma once

#include "runtime/shared/session_file.h"
#include "runtime/x86/shape.h"

enum { MAX_BLOCK_INSTRUCTIONS = 63 };

struct instruction {
	const struct shape *shape;
	const uint8_t *bytes;
	uintptr_t pc;
};

struct listing {
	uintptr_t pc;
	int length, count;
	struct block_work work, unit_work; // only the last instruction can have units
	struct instruction instructions[MAX_BLOCK_INSTRUCTIONS];
	uint8_t bytes[(MAX_BLOCK_INSTRUCTIONS + 2) * MAX_INSTRUCTION_BYTES];
};

// Returns why the first instruction could not be read, as decode_block() does. Hold the lock.
enum decode_status listing_read(struct listing *listing, uintptr_t pc, uintptr_t end, bool is_volatile);
// The block's instructions, valid until the next call; NULL if its code has changed. Hold the lock.
const struct listing *block_listing(const struct block *block);

// The flags whose values at instruction `first` are overwritten unread, given those that are at the end.
int listing_dead_flags(const struct listing *listing, int first, int dead_at_end);

static inline const struct instruction *listing_last(const struct listing *listing)
{
	return &listing->instructions[listing->count - 1];
}

static inline uintptr_t instruction_end(const struct instruction *instruction)
{
	return instruction->pc + instruction->shape->length;
}

int64_t instruction_displacement(const struct instruction *instruction);
int64_t instruction_immediate(const struct instruction *instruction);

// The constant source of enum arithmetic. `inc`, `dec` and a shift by one have no immediate.
static inline int64_t instruction_constant(const struct instruction *instruction)
{
	return instruction->shape->immediate_bytes ? instruction_immediate(instruction) : 1;
}

// Where a direct branch goes.
static inline uintptr_t instruction_target(const struct instruction *instruction)
{
	return instruction_end(instruction) + instruction_immediate(instruction);
}

// What a RIP-relative operand names.
static inline uintptr_t instruction_data_address(const struct instruction *instruction)
{
	return instruction_end(instruction) + instruction_displacement(instruction);
}

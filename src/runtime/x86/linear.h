// What a loop's registers hold during one round, as linear sums over its inputs: the values that registers
// and stack slots had when the round began.
#pragma once

#include "runtime/recording/entries.h"
#include "runtime/x86/assembler.h"
#include "runtime/x86/listing.h"

// Inputs are numbered as the registers are, and the stack slots follow. Sums wrap as the registers do.
struct linear {
	bool is_known;
	uint64_t constant;
	uint64_t factors[MAX_INPUTS];
};

enum { MAX_SLOTS = MAX_INPUTS - REGISTER_COUNT };

struct round {
	struct linear registers[REGISTER_COUNT];
	int32_t slots[MAX_SLOTS]; // displacements from the stack pointer
	int slot_count;
	unsigned changed_slots;
	bool has_branched; // what comes later may not run, so its slots are not safe to read at the entry
};

// Keeps what earlier rounds have shown about the stack slots.
void round_begin(struct round *round);
void round_follow(struct round *round, const struct instruction *instruction);
struct linear round_address(const struct round *round, struct memory address);

// After a whole round: whether it adds the same constant to an input each time, and which.
bool round_steps_input(const struct round *round, int number, uint64_t *step);
// After a whole round: how much more `value` is in each round than in the one before. It is unknown unless
// that is always the same.
struct linear round_stride(const struct round *round, const struct linear *value);

// What a loop's registers hold during one iteration, as linear sums over its inputs: the values that
// registers and stack slots had when the iteration began.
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

struct iteration_state {
	struct linear registers[REGISTER_COUNT];
	int32_t slots[MAX_SLOTS]; // displacements from the stack pointer
	int slot_count;
	unsigned changed_slots;
	bool has_branched; // what comes later may not run, so its slots are not safe to read at the entry
};

// Keeps what earlier iterations have shown about the stack slots.
void iteration_begin(struct iteration_state *iteration);
void iteration_follow(struct iteration_state *iteration, const struct instruction *instruction);
struct linear iteration_address(const struct iteration_state *iteration, struct memory_operand address);

// After a whole iteration: whether it adds the same constant to an input each time, and which.
bool iteration_steps_input(const struct iteration_state *iteration, int number, uint64_t *step);
// After a whole iteration: how much more `value` is in each iteration than in the one before. It is unknown
// unless that is always the same.
struct linear iteration_stride(const struct iteration_state *iteration, const struct linear *value);

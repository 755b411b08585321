// What the model knows of an instruction from its bytes alone. x86/ has all that knows the instruction set.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/causes.h"
#include "model/core.h"

enum { OP_REGISTERS = 72, OP_STACK_POINTER = 4, MOST_OP_REGISTERS = 6, MOST_OP_BYTES = 15 };

// An op that only loads, only stores or does nothing needs no execution port besides.
enum { NO_CLASS = OP_CLASS_COUNT };

enum op_flow {
	GOES_ON,
	GOES_BY_CONDITION,
	GOES_TO_TARGET, // a direct jump or call, or a return: these are always predicted
	GOES_BY_VALUE,
};

struct op_registers {
	uint8_t count, numbers[MOST_OP_REGISTERS];
};

struct op {
	uint8_t bytes[MOST_OP_BYTES], length;

	uint8_t class, width; // enum op_class or NO_CLASS, and enum width
	uint8_t access_width; // of its load or store; WIDTH_SCALAR for a general register's
	uint8_t slots;        // of the issue width
	uint8_t flow;
	uint8_t kind;       // enum work_kind
	bool fuses;         // with a conditional branch after it, into one slot
	bool crosses_banks; // it moves a value between a general and a vector register besides
	bool uses_stack;
	bool exchanges; // it swaps a register with memory, perhaps after a comparison
	bool pushes;    // its store is below the stack pointer that the excerpt gives
	bool has_fp32;  // as opposed to fp64, if it has flops
	uint16_t flops;
	struct op_registers sources, address_sources, results;
};

// Fills in an op that has its bytes. `flop_kind` is as in records/kinds.h, if `flops` is not 0.
void op_decode(struct op *op, int flop_kind);
// In the assembler's syntax, for the caller to free.
char *op_text(const struct op *op, uint64_t address);

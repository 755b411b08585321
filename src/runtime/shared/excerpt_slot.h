// An excerpt is a few thousand consecutive instructions of one thread, with their addresses. The runtime
// writes it to a slot of the session file, and rlprof replays it through a model of the core (src/replay).
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/arch.h"

enum { EXCERPT_INSTRUCTIONS = 8192 }; // and the rest of the last block
enum { EXCERPT_SLOTS = 48, EXCERPT_WORDS = 16 << 10, EXCERPT_CODE_BYTES = 64 << 10 };

struct excerpt_operand {
	bool loads : 1, stores : 1, is_nontemporal : 1, is_prefetch : 1, in_tls : 1;
	uint8_t addresses; // a gather has one for each lane; 0 if there is no such operand
	uint16_t bytes;    // at each address, or of each element of a string
};

// What the word after an instruction's addresses holds.
enum excerpt_value {
	VALUE_NONE,     // there is no such word
	VALUE_ELEMENTS, // of a string
	VALUE_QUOTIENT,
	VALUE_RESULT, // the low 8 bytes, of floating-point arithmetic
};

struct excerpt_instruction {
	_Alignas(uint64_t) uint8_t bytes[MAX_INSTRUCTION_BYTES];
	uint8_t length;
	struct excerpt_operand operands[2];
	uint8_t value;
	uint8_t flop_kind; // as in struct block_work, if there are flops
	uint16_t flops;
};

struct excerpt_block {
	uint64_t address;
	uint32_t id;
	uint16_t instruction_count, word_count;
	struct excerpt_instruction instructions[];
};

enum excerpt_state { EXCERPT_FREE, EXCERPT_OPEN, EXCERPT_FULL };

struct excerpt_header {
	uint32_t state;
	uint32_t process, thread; // its slot, and the index of its counters
	uint32_t context;
	uint32_t instructions, word_count, code_bytes;
	uint64_t started_ns;
	uint64_t weight_ns; // the program's time that it stands for
	uint64_t tls_base;
};

// Each run of a block is a word with the block's offset in `code`, and then the words of its instructions.
struct excerpt_slot {
	uint64_t words[EXCERPT_WORDS];
	_Alignas(uint64_t) uint8_t code[EXCERPT_CODE_BYTES];
};

enum { EXCERPTS_FOR_CAUSES = 192 };

// How many excerpts to take. Code that has had n of them gets the next after n + 1 times `spacing_ns` more,
// so their number grows with the root of its time, and short loops get their share.
struct excerpt_effort {
	uint32_t spacing_ns;   // 0 for no excerpts
	uint32_t cost_divisor; // they may take 1 / this of a thread's time
	uint32_t most_kept;    // by rlprof, of all processes
};

static inline uint32_t excerpt_block_bytes(uint32_t instruction_count)
{
	return sizeof(struct excerpt_block) + instruction_count * sizeof(struct excerpt_instruction);
}

static inline uint32_t excerpt_instruction_words(const struct excerpt_instruction *instruction)
{
	return instruction->operands[0].addresses + instruction->operands[1].addresses +
	       (instruction->value != VALUE_NONE);
}

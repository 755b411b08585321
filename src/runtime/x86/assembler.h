// The instructions that the translator inserts. Zydis takes 440 ns to encode one and a block needs about
// ten, so the common integer forms are encoded here, and checked against Zydis by the tests.
// None changes the flags unless it says so.
#pragma once

#include <Zydis/Zydis.h>

#include "runtime/x86/shape.h"

struct assembler {
	uint8_t *code;   // a buffer: writing next to running code stalls the CPU
	uint8_t *origin; // where the code will run
	int size;
};

enum segment { SEGMENT_NONE = 0, SEGMENT_FS = 0x64, SEGMENT_GS = 0x65 };

struct memory_operand {
	uint8_t base, index, scale, segment;
	bool is_32_bit;
	int32_t displacement;
};

static inline struct memory_operand at_register(int base, int32_t displacement)
{
	return (struct memory_operand){base, NO_REGISTER, 1, SEGMENT_NONE, false, displacement};
}

static inline struct memory_operand at_sum(int base, int index, int scale, int32_t displacement)
{
	return (struct memory_operand){base, index, scale, SEGMENT_NONE, false, displacement};
}

static inline struct memory_operand at_thread_indexed(int base, int32_t offset)
{
	return (struct memory_operand){base, NO_REGISTER, 1, SEGMENT_GS, false, offset};
}

static inline struct memory_operand at_thread(int32_t offset)
{
	return at_thread_indexed(NO_REGISTER, offset);
}

static inline bool fits_32_bits(int64_t value)
{
	return value == (int32_t)value;
}

// The low four bits of a conditional jump's opcode. Flipping the lowest inverts the condition.
enum condition {
	CONDITION_NOT_BELOW = 0x3,
	CONDITION_ZERO = 0x4,
	CONDITION_ABOVE = 0x7,
	CONDITION_NEGATIVE = 0x8,
	CONDITION_NOT_GREATER = 0xe,
	CONDITION_ALWAYS = 0x10
};

void asm_bytes(struct assembler *a, const void *bytes, int count);
void asm_nops(struct assembler *a, int count);

void asm_load(struct assembler *a, int reg, struct memory_operand from);
void asm_load_byte(struct assembler *a, int reg, struct memory_operand from);
void asm_load_signed_32(struct assembler *a, int reg, struct memory_operand from);
void asm_store(struct assembler *a, struct memory_operand to, int reg);
void asm_store_32(struct assembler *a, struct memory_operand to, int reg);
void asm_store_constant_8(struct assembler *a, struct memory_operand to, uint8_t value);
// Its last four bytes are the value.
void asm_store_constant_32(struct assembler *a, struct memory_operand to, uint32_t value);
// Extends the sign of `value`.
void asm_store_constant_64(struct assembler *a, struct memory_operand to, int32_t value);
void asm_lea(struct assembler *a, int reg, struct memory_operand address);
void asm_lea_32(struct assembler *a, int reg, struct memory_operand address);
void asm_move(struct assembler *a, int to, int from);
void asm_move_constant(struct assembler *a, int reg, uint64_t value);
void asm_move_constant_64(struct assembler *a, int reg, uint64_t value); // always ten bytes
// Keeps the low 8 or 16 bits of `from`.
void asm_zero_extend(struct assembler *a, int to, int from, int bits);
void asm_not(struct assembler *a, int reg);
void asm_swap_bytes(struct assembler *a, int reg);
void asm_pop(struct assembler *a, int reg);
void asm_push_constant(struct assembler *a, int32_t value);
// Folds 1, 4 or 8 bytes into the low half of `reg`.
void asm_crc32(struct assembler *a, int reg, struct memory_operand from, int bytes);
// Replaces `reg` with the CRC of its high half.
void asm_crc32_of_high_half(struct assembler *a, int reg);
void asm_jump_via(struct assembler *a, struct memory_operand pointer);

// These change all arithmetic flags but the carry.
void asm_increment(struct assembler *a, struct memory_operand counter);
void asm_decrement(struct assembler *a, struct memory_operand counter);
// These change all arithmetic flags.
void asm_shift_left(struct assembler *a, int reg, uint8_t bits);
void asm_test_32(struct assembler *a, int reg, struct memory_operand mask);
void asm_compare(struct assembler *a, int reg, int32_t right);
void asm_compare_with(struct assembler *a, int reg, struct memory_operand right);
void asm_subtract_from(struct assembler *a, struct memory_operand total, int reg);
void asm_multiply(struct assembler *a, int reg, int factor);
void asm_compare_byte(struct assembler *a, struct memory_operand left, uint8_t right);

// These return the offset of a 32-bit displacement for asm_resolve() or patch_jump().
int asm_jump(struct assembler *a, int condition);
int asm_push_literal(struct assembler *a);
int asm_jump_bytes(int condition);
void asm_resolve(struct assembler *a, int displacement_offset, const uint8_t *target);

// In its short form where that reaches.
void asm_jump_back(struct assembler *a, int condition, const uint8_t *target);
// jrcxz to `distance` bytes after its own end.
void asm_skip_if_rcx_zero(struct assembler *a, int distance);

// For patch_jump() to be atomic, the displacement must not cross a multiple of this.
enum { ATOMIC_BYTES = 16 };
uint8_t *asm_jump_target(uint8_t *displacement);

// For the rarer forms.
void asm_encode(struct assembler *a, const ZydisEncoderRequest *request);

static inline uint8_t *asm_here(const struct assembler *a)
{
	return a->origin + a->size;
}

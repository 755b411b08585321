#include "runtime/x86/assembler.h"

#include "runtime/base/base.h"

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1 };
enum { MODE_INDIRECT, MODE_DISPLACEMENT_8, MODE_DISPLACEMENT_32, MODE_REGISTER };
enum { RM_SIB = 4, SIB_NO_INDEX = 4, SIB_NO_BASE = 5 };

typedef int32_t unaligned_int32 __attribute__((aligned(1), may_alias));

static void byte(struct assembler *a, int value)
{
	a->code[a->size++] = (uint8_t)value;
}

static void dword(struct assembler *a, uint32_t value)
{
	*(unaligned_int32 *)(a->code + a->size) = (int32_t)value;
	a->size += 4;
}

void asm_bytes(struct assembler *a, const void *bytes, int count)
{
	memcpy(a->code + a->size, bytes, count);
	a->size += count;
}

void asm_nops(struct assembler *a, int count)
{
	// Operand-size prefixes lengthen a nop; more than three slow some decoders down.
	for (int left = count; left > 0; left--)
		byte(a, left % 4 == 1 ? 0x90 : 0x66);
}

static bool is_extended(int reg)
{
	return reg != NO_REGISTER && reg >= R8;
}

// An opcode of up to three bytes, written with its first byte highest.
static void rex_and_opcode(struct assembler *a, int rex, uint32_t opcode)
{
	if (rex)
		byte(a, REX | rex);
	for (int shift = opcode > 0xffff ? 16 : opcode > 0xff ? 8 : 0; shift >= 0; shift -= 8)
		byte(a, (int)(opcode >> shift));
}

// ModRM and SIB bytes have the same three fields.
static void fields(struct assembler *a, int top, int middle, int bottom)
{
	byte(a, top << 6 | (middle & 7) << 3 | (bottom & 7));
}

static int displacement_mode(struct memory_operand memory)
{
	if (memory.base == NO_REGISTER || (memory.displacement == 0 && (memory.base & 7) != SIB_NO_BASE))
		return MODE_INDIRECT;
	return memory.displacement == (int8_t)memory.displacement ? MODE_DISPLACEMENT_8
								  : MODE_DISPLACEMENT_32;
}

static void with_memory(struct assembler *a, int rex, uint32_t opcode, int reg, struct memory_operand memory)
{
	if (memory.segment)
		byte(a, memory.segment);
	if (memory.is_32_bit)
		byte(a, 0x67);
	rex |= (is_extended(reg) ? REX_R : 0) | (is_extended(memory.index) ? REX_X : 0) |
	       (is_extended(memory.base) ? REX_B : 0);
	rex_and_opcode(a, rex, opcode);

	int mode = displacement_mode(memory);
	bool has_base = memory.base != NO_REGISTER, has_index = memory.index != NO_REGISTER;
	if (has_base && !has_index && (memory.base & 7) != RM_SIB) {
		fields(a, mode, reg, memory.base);
	} else {
		fields(a, mode, reg, RM_SIB);
		fields(a, has_index ? __builtin_ctz(memory.scale) : 0,
		       has_index ? memory.index : SIB_NO_INDEX, has_base ? memory.base : SIB_NO_BASE);
	}
	if (mode == MODE_DISPLACEMENT_8)
		byte(a, memory.displacement);
	else if (mode == MODE_DISPLACEMENT_32 || !has_base)
		dword(a, memory.displacement);
}

static void with_register(struct assembler *a, int rex, uint32_t opcode, int reg, int other)
{
	rex_and_opcode(a, rex | (is_extended(reg) ? REX_R : 0) | (is_extended(other) ? REX_B : 0), opcode);
	fields(a, MODE_REGISTER, reg, other);
}

static void with_register_in_opcode(struct assembler *a, int rex, int opcode, int reg)
{
	rex_and_opcode(a, rex | (is_extended(reg) ? REX_B : 0), opcode + (reg & 7));
}

void asm_load(struct assembler *a, int reg, struct memory_operand from)
{
	with_memory(a, REX_W, 0x8b, reg, from);
}

void asm_load_byte(struct assembler *a, int reg, struct memory_operand from)
{
	with_memory(a, 0, 0x0fb6, reg, from);
}

void asm_load_signed_32(struct assembler *a, int reg, struct memory_operand from)
{
	with_memory(a, REX_W, 0x63, reg, from);
}

void asm_store(struct assembler *a, struct memory_operand to, int reg)
{
	with_memory(a, REX_W, 0x89, reg, to);
}

void asm_store_32(struct assembler *a, struct memory_operand to, int reg)
{
	with_memory(a, 0, 0x89, reg, to);
}

void asm_store_constant_8(struct assembler *a, struct memory_operand to, uint8_t value)
{
	with_memory(a, 0, 0xc6, 0, to);
	byte(a, value);
}

void asm_store_constant_32(struct assembler *a, struct memory_operand to, uint32_t value)
{
	with_memory(a, 0, 0xc7, 0, to);
	dword(a, value);
}

void asm_store_constant_64(struct assembler *a, struct memory_operand to, int32_t value)
{
	with_memory(a, REX_W, 0xc7, 0, to);
	dword(a, value);
}

void asm_lea(struct assembler *a, int reg, struct memory_operand address)
{
	with_memory(a, REX_W, 0x8d, reg, address);
}

void asm_lea_32(struct assembler *a, int reg, struct memory_operand address)
{
	with_memory(a, 0, 0x8d, reg, address);
}

void asm_move(struct assembler *a, int to, int from)
{
	with_register(a, REX_W, 0x8b, to, from);
}

void asm_move_constant_64(struct assembler *a, int reg, uint64_t value)
{
	with_register_in_opcode(a, REX_W, 0xb8, reg);
	dword(a, (uint32_t)value);
	dword(a, (uint32_t)(value >> 32));
}

void asm_move_constant(struct assembler *a, int reg, uint64_t value)
{
	if (value > UINT32_MAX) {
		asm_move_constant_64(a, reg, value);
		return;
	}
	with_register_in_opcode(a, 0, 0xb8, reg);
	dword(a, (uint32_t)value);
}

void asm_zero_extend(struct assembler *a, int to, int from, int bits)
{
	// Without a REX prefix, byte registers 4 to 7 are %ah to %bh.
	with_register(a, bits == 8 && from >= RSP ? REX : 0, bits == 8 ? 0x0fb6 : 0x0fb7, to, from);
}

void asm_not(struct assembler *a, int reg)
{
	with_register(a, REX_W, 0xf7, 2, reg);
}

void asm_swap_bytes(struct assembler *a, int reg)
{
	with_register_in_opcode(a, REX_W, 0x0fc8, reg);
}

void asm_pop(struct assembler *a, int reg)
{
	with_register_in_opcode(a, 0, 0x58, reg);
}

void asm_push_constant(struct assembler *a, int32_t value)
{
	byte(a, 0x68);
	dword(a, value);
}

void asm_crc32(struct assembler *a, int reg, struct memory_operand from, int bytes)
{
	byte(a, 0xf2);
	with_memory(a, bytes == 8 ? REX_W : 0, bytes == 1 ? 0x0f38f0 : 0x0f38f1, reg, from);
}

// crc32 xors the CRC so far with the first four bytes of its input. Here both are the register's low half, so
// they cancel, and only the high half is hashed.
void asm_crc32_of_high_half(struct assembler *a, int reg)
{
	byte(a, 0xf2);
	with_register(a, REX_W, 0x0f38f1, reg, reg);
}

void asm_jump_via(struct assembler *a, struct memory_operand pointer)
{
	with_memory(a, 0, 0xff, 4, pointer);
}

void asm_increment(struct assembler *a, struct memory_operand counter)
{
	with_memory(a, REX_W, 0xff, 0, counter);
}

void asm_decrement(struct assembler *a, struct memory_operand counter)
{
	with_memory(a, REX_W, 0xff, 1, counter);
}

void asm_shift_left(struct assembler *a, int reg, uint8_t bits)
{
	with_register(a, REX_W, 0xc1, 4, reg);
	byte(a, bits);
}

void asm_test_32(struct assembler *a, int reg, struct memory_operand mask)
{
	with_memory(a, 0, 0x85, reg, mask);
}

void asm_compare(struct assembler *a, int reg, int32_t right)
{
	with_register(a, REX_W, 0x81, 7, reg);
	dword(a, right);
}

void asm_compare_with(struct assembler *a, int reg, struct memory_operand right)
{
	with_memory(a, REX_W, 0x3b, reg, right);
}

void asm_subtract_from(struct assembler *a, struct memory_operand total, int reg)
{
	with_memory(a, REX_W, 0x29, reg, total);
}

void asm_multiply(struct assembler *a, int reg, int factor)
{
	with_register(a, REX_W, 0x0faf, reg, factor);
}

void asm_compare_byte(struct assembler *a, struct memory_operand left, uint8_t right)
{
	with_memory(a, 0, 0x80, 7, left);
	byte(a, right);
}

static int with_open_displacement(struct assembler *a, uint32_t opcode)
{
	rex_and_opcode(a, 0, opcode);
	dword(a, 0);
	return a->size - 4;
}

int asm_jump(struct assembler *a, int condition)
{
	return with_open_displacement(a, condition == CONDITION_ALWAYS ? 0xe9 : 0x0f80 + condition);
}

int asm_jump_bytes(int condition)
{
	return condition == CONDITION_ALWAYS ? 5 : 6;
}

int asm_push_literal(struct assembler *a)
{
	return with_open_displacement(a, 0xff35);
}

void asm_resolve(struct assembler *a, int displacement_offset, const uint8_t *target)
{
	*(unaligned_int32 *)(a->code + displacement_offset) =
		(int32_t)(target - (a->origin + displacement_offset + 4));
}

void asm_jump_back(struct assembler *a, int condition, const uint8_t *target)
{
	long distance = target - (asm_here(a) + 2);
	if (distance < INT8_MIN) {
		asm_resolve(a, asm_jump(a, condition), target);
		return;
	}
	byte(a, condition == CONDITION_ALWAYS ? 0xeb : 0x70 + condition);
	byte(a, (int)distance);
}

void asm_skip_if_rcx_zero(struct assembler *a, int distance)
{
	byte(a, 0xe3);
	byte(a, distance);
}

void patch_jump(uint8_t *displacement, const uint8_t *target)
{
	*(volatile unaligned_int32 *)displacement = (int32_t)(target - (displacement + 4));
}

uint8_t *asm_jump_target(uint8_t *displacement)
{
	return displacement + 4 + *(unaligned_int32 *)displacement;
}

void asm_encode(struct assembler *a, const ZydisEncoderRequest *request)
{
	ZyanUSize length = ZYDIS_MAX_INSTRUCTION_LENGTH;
	if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(request, a->code + a->size, &length)))
		fatal("Zydis cannot encode an instruction of the translator's; please report this");
	a->size += (int)length;
}

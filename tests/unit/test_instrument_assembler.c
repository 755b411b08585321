// What the translator encodes by itself must decode, by Zydis, to what was meant.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/base/base.h"
#include "runtime/x86/assembler.h"

_Noreturn void fatal(const char *message)
{
	fail_msg("%s", message);
	abort();
}

static uint8_t code[512];
static struct assembler assembler;
static ZydisDecodedInstruction instruction;
static ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

static struct assembler *fresh(void)
{
	assembler = (struct assembler){code, code, 0};
	return &assembler;
}

static void decode_at(int offset)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	assert_true(ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code + offset, assembler.size - offset,
							&instruction, operands)));
}

static void expect(ZydisMnemonic mnemonic)
{
	decode_at(0);
	assert_int_equal(instruction.mnemonic, mnemonic);
	assert_int_equal(instruction.length, assembler.size);
}

static ZydisRegister named(int reg, int bits)
{
	return reg == NO_REGISTER ? ZYDIS_REGISTER_NONE
				  : (bits == 64 ? ZYDIS_REGISTER_RAX : ZYDIS_REGISTER_EAX) + reg;
}

static void expect_address(const ZydisDecodedOperand *operand, struct memory_operand memory, int bits)
{
	assert_int_equal(operand->size, bits);
	assert_int_equal(operand->mem.base, named(memory.base, memory.is_32_bit ? 32 : 64));
	assert_int_equal(operand->mem.index, named(memory.index, memory.is_32_bit ? 32 : 64));
	assert_true(memory.index == NO_REGISTER || operand->mem.scale == memory.scale);
	assert_int_equal(operand->mem.disp.value, memory.displacement);
	assert_int_equal(operand->mem.segment == ZYDIS_REGISTER_GS, memory.segment == SEGMENT_GS);
}

static void check_memory_forms(int reg, struct memory_operand memory)
{
	asm_load(fresh(), reg, memory);
	expect(ZYDIS_MNEMONIC_MOV);
	assert_int_equal(operands[0].reg.value, named(reg, 64));
	expect_address(&operands[1], memory, 64);
	asm_compare_with(fresh(), reg, memory);
	expect(ZYDIS_MNEMONIC_CMP);
	expect_address(&operands[1], memory, 64);
	asm_subtract_from(fresh(), memory, reg);
	expect(ZYDIS_MNEMONIC_SUB);
	expect_address(&operands[0], memory, 64);
	asm_multiply(fresh(), reg, RSI);
	expect(ZYDIS_MNEMONIC_IMUL);
	assert_int_equal(operands[0].reg.value, named(reg, 64));
	asm_store_32(fresh(), memory, reg);
	expect(ZYDIS_MNEMONIC_MOV);
	expect_address(&operands[0], memory, 32);
	assert_int_equal(operands[1].reg.value, named(reg, 32));
	asm_load_byte(fresh(), reg, memory);
	expect(ZYDIS_MNEMONIC_MOVZX);
	expect_address(&operands[1], memory, 8);
	asm_crc32(fresh(), reg, memory, 8);
	expect(ZYDIS_MNEMONIC_CRC32);
	expect_address(&operands[1], memory, 64);
	asm_decrement(fresh(), memory);
	expect(ZYDIS_MNEMONIC_DEC);
	expect_address(&operands[0], memory, 64);
	asm_increment(fresh(), memory);
	expect(ZYDIS_MNEMONIC_INC);
	expect_address(&operands[0], memory, 64);
	asm_test_32(fresh(), reg, memory);
	expect(ZYDIS_MNEMONIC_TEST);
	expect_address(&operands[0], memory, 32);
	assert_int_equal(operands[1].reg.value, named(reg, 32));
	asm_store_constant_64(fresh(), memory, -2);
	expect(ZYDIS_MNEMONIC_MOV);
	expect_address(&operands[0], memory, 64);
	assert_int_equal(operands[1].imm.value.s, -2);
	asm_jump_via(fresh(), memory);
	expect(ZYDIS_MNEMONIC_JMP);
	expect_address(&operands[0], memory, 64);
}

static void every_address_form_round_trips(void **state)
{
	(void)state;
	static const int32_t displacements[] = {0, 1, -128, 127, 128, INT32_MIN, INT32_MAX};
	unsigned seed = 1;
	for (int base = 0; base <= NO_REGISTER; base++) {
		for (int index = 0; index <= NO_REGISTER; index++) {
			for (size_t i = 0; index != RSP && i < ARRAY_LENGTH(displacements); i++) {
				struct memory_operand memory =
					at_sum(base, index, 1 << rand_r(&seed) % 4, displacements[i]);
				memory.segment = rand_r(&seed) % 2 ? SEGMENT_GS : SEGMENT_NONE;
				memory.is_32_bit = rand_r(&seed) % 4 == 0;
				check_memory_forms(rand_r(&seed) % REGISTER_COUNT, memory);
			}
		}
	}
}

static void constants_round_trip(void **state)
{
	(void)state;
	static const uint64_t values[] = {0, INT32_MAX, 1ul << 31, UINT32_MAX, 1ul << 32, UINT64_MAX};
	for (int reg = 0; reg < REGISTER_COUNT; reg++) {
		for (size_t i = 0; i < ARRAY_LENGTH(values); i++) {
			asm_move_constant(fresh(), reg, values[i]);
			expect(ZYDIS_MNEMONIC_MOV);
			assert_int_equal(operands[0].reg.value, named(reg, operands[0].size));
			uint64_t value = operands[1].imm.value.u;
			assert_int_equal(operands[0].size == 32 ? (uint32_t)value : value, values[i]);
		}
	}
}

static void register_forms_round_trip(void **state)
{
	(void)state;
	static const int32_t values[] = {0, 127, 128, -1, INT32_MIN, INT32_MAX};
	for (int reg = 0; reg < REGISTER_COUNT; reg++) {
		asm_shift_left(fresh(), reg, 26);
		expect(ZYDIS_MNEMONIC_SHL);
		assert_int_equal(operands[0].reg.value, named(reg, 64));
		assert_int_equal(operands[1].imm.value.u, 26);
		asm_crc32_of_high_half(fresh(), reg);
		expect(ZYDIS_MNEMONIC_CRC32);
		assert_int_equal(operands[0].reg.value, named(reg, 64));
		assert_int_equal(operands[1].reg.value, named(reg, 64));
		for (size_t i = 0; i < ARRAY_LENGTH(values); i++) {
			asm_compare(fresh(), reg, values[i]);
			expect(ZYDIS_MNEMONIC_CMP);
			assert_int_equal(operands[0].reg.value, named(reg, 64));
			assert_int_equal(operands[1].imm.value.s, values[i]);
		}
	}
}

static void backward_jumps_land_on_their_target(void **state)
{
	(void)state;
	for (int distance = 120; distance < 135; distance++) {
		asm_nops(fresh(), distance);
		for (int offset = 0; offset < distance; offset += instruction.length) {
			decode_at(offset);
			assert_int_equal(instruction.mnemonic, ZYDIS_MNEMONIC_NOP);
		}
		asm_jump_back(&assembler, CONDITION_ZERO, code);
		decode_at(distance);
		assert_int_equal(instruction.mnemonic, ZYDIS_MNEMONIC_JZ);
		assert_int_equal(assembler.size + operands[0].imm.value.s, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_address_form_round_trips),
		cmocka_unit_test(constants_round_trip),
		cmocka_unit_test(register_forms_round_trip),
		cmocka_unit_test(backward_jumps_land_on_their_target),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

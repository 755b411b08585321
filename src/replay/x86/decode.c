#include <string.h>

#include "replay/x86/classes.h"
#include "util/util.h"

// The numbers of registers. The flags are two, since `inc` spares the carry. The x87 stack is taken not to
// turn.
enum { FIRST_VECTOR = 16, FIRST_MASK = 48, FIRST_X87 = 56, CARRY = 64, OTHER_FLAGS, NOT_FOLLOWED = -1 };
_Static_assert(ZYDIS_REGISTER_RSP - ZYDIS_REGISTER_RAX == OP_STACK_POINTER, "op.h has its number");

static int number_of(ZydisRegister reg)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return (int)(whole - ZYDIS_REGISTER_RAX);
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
		return FIRST_VECTOR + (int)(whole - ZYDIS_REGISTER_ZMM0);
	if (reg > ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7)
		return FIRST_MASK + (int)(reg - ZYDIS_REGISTER_K0);
	if (reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_ST7)
		return FIRST_X87 + (int)(reg - ZYDIS_REGISTER_ST0);
	return NOT_FOLLOWED;
}

static bool is_general(int number)
{
	return number >= 0 && number < FIRST_VECTOR;
}

static bool is_vector(int number)
{
	return number >= FIRST_VECTOR && number < FIRST_MASK;
}

static void add_register(struct op_registers *set, int number)
{
	if (number != NOT_FOLLOWED && set->count < MOST_OP_REGISTERS &&
	    !memchr(set->numbers, number, set->count))
		set->numbers[set->count++] = number;
}

static void survey_operand(struct decoding *decoding, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
		decoding->loads |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
		decoding->stores |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
		decoding->uses_stack |= operand->mem.base == ZYDIS_REGISTER_RSP;
	}
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
		return;
	ZydisRegister reg = operand->reg.value;
	int bits = is_vector(number_of(reg)) ? ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) : 0;
	decoding->vector_bits = bits > decoding->vector_bits ? bits : decoding->vector_bits;
	decoding->has_general |= is_general(number_of(reg));
	decoding->has_mask |= reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7;
}

static bool decode(struct decoding *decoding, const struct op *op)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	*decoding = (struct decoding){0};
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, op->bytes, op->length, &decoding->instruction,
					       decoding->operands)))
		return false;
	const char *name = ZydisMnemonicGetString(decoding->instruction.mnemonic);
	decoding->stem = name + (name[0] == 'v');
	for (int i = 0; i < decoding->instruction.operand_count; i++)
		if (decoding->instruction.mnemonic != ZYDIS_MNEMONIC_NOP)
			survey_operand(decoding, &decoding->operands[i]);
	return true;
}

// A write to a part of a register waits for the rest. AVX and loads clear that instead.
static bool merges(const struct op *op, const struct decoding *decoding, const ZydisDecodedOperand *operand)
{
	int number = number_of(operand->reg.value);
	bool is_legacy = decoding->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	bool clears = op->class == NO_CLASS || op->class == OP_TRANSFER;
	if (is_vector(number))
		return is_legacy && operand->size < 128 && !clears;
	return is_general(number) && operand->size < 32;
}

static void add_operand(struct op *op, const struct decoding *decoding, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		struct op_registers *set =
			operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? &op->sources : &op->address_sources;
		add_register(set, number_of(operand->mem.base));
		add_register(set, number_of(operand->mem.index));
	}
	// The front end keeps count of pushes and pops.
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    (operand->reg.value == ZYDIS_REGISTER_RSP &&
	     operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN))
		return;
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	if ((operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) ||
	    (writes && merges(op, decoding, operand)))
		add_register(&op->sources, number_of(operand->reg.value));
	if (writes)
		add_register(&op->results, number_of(operand->reg.value));
}

static void add_flags(struct op_registers *set, unsigned flags)
{
	if (flags & ZYDIS_CPUFLAG_CF)
		add_register(set, CARRY);
	if (flags & (ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_PF))
		add_register(set, OTHER_FLAGS);
}

// Such as `xor %eax, %eax`, whose result is known without its sources.
static bool is_zeroing(const struct op *op, const struct decoding *decoding)
{
	const ZydisDecodedInstruction *instruction = &decoding->instruction;
	const char *stem = decoding->stem;
	if (!strstr(stem, "xor") && strcmp(stem, "sub") != 0 && strncmp(stem, "psub", 4) != 0)
		return false;
	return op->sources.count == 1 && !decoding->loads && !instruction->raw.imm[0].size;
}

static void find_registers(struct op *op, const struct decoding *decoding)
{
	const ZydisDecodedInstruction *instruction = &decoding->instruction;
	for (int i = 0; i < instruction->operand_count && instruction->mnemonic != ZYDIS_MNEMONIC_NOP; i++)
		add_operand(op, decoding, &decoding->operands[i]);
	if (is_zeroing(op, decoding)) {
		op->sources.count = 0;
		op->class = NO_CLASS;
	}
	// It needs the frame pointer only as an address.
	if (instruction->mnemonic == ZYDIS_MNEMONIC_LEAVE)
		op->sources.count = 0;
	const ZydisAccessedFlags *flags = instruction->cpu_flags;
	if (flags) {
		add_flags(&op->sources, flags->tested);
		add_flags(&op->results, flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
	}
}

static enum op_flow flow_of(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return GOES_BY_CONDITION;
	case ZYDIS_CATEGORY_UNCOND_BR:
	case ZYDIS_CATEGORY_CALL:
		return instruction->raw.imm[0].is_relative ? GOES_TO_TARGET : GOES_BY_VALUE;
	case ZYDIS_CATEGORY_RET:
		return GOES_TO_TARGET;
	default:
		return GOES_ON;
	}
}

static bool can_fuse(const struct decoding *decoding)
{
	switch (decoding->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_TEST:
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		return !decoding->stores;
	default:
		return false;
	}
}

void op_decode(struct op *op, int flop_kind)
{
	struct decoding decoding;
	op->class = NO_CLASS;
	op->slots = 1;
	if (!decode(&decoding, op))
		return;
	classify(op, &decoding, flop_kind);
	find_registers(op, &decoding);
	op->flow = flow_of(&decoding.instruction);
	op->uses_stack = decoding.uses_stack;
	op->exchanges = op->class == OP_ATOMIC && strstr(decoding.stem, "xchg");
	op->fuses = can_fuse(&decoding);
	op->pushes = decoding.instruction.meta.category == ZYDIS_CATEGORY_PUSH ||
		     decoding.instruction.meta.category == ZYDIS_CATEGORY_CALL;
	op->crosses_banks = decoding.vector_bits && decoding.has_general && op->class != OP_TRANSFER &&
			    op->class != NO_CLASS;
	op->slots += op->crosses_banks || (decoding.loads && decoding.stores);
}

char *op_text(const struct op *op, uint64_t address)
{
	struct decoding decoding;
	ZydisFormatter formatter;
	char text[256] = "(unknown)";
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
				  ZYDIS_PADDING_DISABLED);
	if (decode(&decoding, op))
		ZydisFormatterFormatInstruction(&formatter, &decoding.instruction, decoding.operands,
						decoding.instruction.operand_count_visible, text,
						sizeof(text), address, NULL);
	return xstrdup(text);
}

#include "runtime/x86/shape.h"

#include <Zydis/Zydis.h>

#include "runtime/base/text.h"
#include "runtime/shared/session_file.h"
#include "runtime/x86/cpuid.h"
#include "runtime/x86/flops.h"

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const char *name;
};

static int general_register(ZydisRegister reg)
{
	if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	return (int)(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX);
}

static int vector_register(ZydisRegister reg)
{
	return (int)(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_ZMM0);
}

static bool uses_gs(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	for (int i = 0; i < instruction->operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN && operand->mem.segment == ZYDIS_REGISTER_GS &&
		    instruction->mnemonic != ZYDIS_MNEMONIC_NOP)
			return true;
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_GS &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			return true;
	}
	return instruction->mnemonic == ZYDIS_MNEMONIC_WRGSBASE ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_RDGSBASE;
}

static int classify_flow(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	bool is_direct = instruction->raw.imm[0].is_relative;
	if (uses_gs(decoded))
		return FLOW_USES_GS;
	if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return FLOW_UNSUPPORTED;
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_LOOP:
	case ZYDIS_MNEMONIC_LOOPE:
	case ZYDIS_MNEMONIC_LOOPNE:
	case ZYDIS_MNEMONIC_JECXZ:
	case ZYDIS_MNEMONIC_JRCXZ:
		return FLOW_SHORT_BRANCH;
	case ZYDIS_MNEMONIC_SYSCALL:
		return FLOW_SYSCALL;
	case ZYDIS_MNEMONIC_XBEGIN:
		return FLOW_TRANSACTION;
	case ZYDIS_MNEMONIC_LDTILECFG:
		return FLOW_TILE_CONFIG;
	case ZYDIS_MNEMONIC_CPUID:
		return cpuid_is_emulated() ? FLOW_CPUID : FLOW_NEXT;
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_TRAP;
	case ZYDIS_MNEMONIC_INT: // a 32-bit system call would pass the runtime by
		return instruction->raw.imm[0].value.u == 0x80 ? FLOW_UNSUPPORTED : FLOW_TRAP;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSENTER:
		return FLOW_UNSUPPORTED;
	default:
		return is_direct ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static void describe_flags(struct shape *shape, const ZydisDecodedInstruction *instruction)
{
	const unsigned others =
		ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;
	unsigned tested = instruction->cpu_flags ? instruction->cpu_flags->tested : 0;
	shape->flags_read =
		(tested & ZYDIS_CPUFLAG_CF ? FLAGS_CARRY : 0) | (tested & others ? FLAGS_OTHER : 0);
	if (shape->flow == FLOW_SYSCALL || shape->flow == FLOW_TRAP)
		shape->flags_read = FLAGS_ALL;
	// Only instructions that always set their flags: a shift by zero, for one, does not.
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_NEG:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_TEST:
	case ZYDIS_MNEMONIC_COMISD:
	case ZYDIS_MNEMONIC_COMISS:
	case ZYDIS_MNEMONIC_UCOMISD:
	case ZYDIS_MNEMONIC_UCOMISS:
	case ZYDIS_MNEMONIC_VCOMISD:
	case ZYDIS_MNEMONIC_VCOMISS:
	case ZYDIS_MNEMONIC_VUCOMISD:
	case ZYDIS_MNEMONIC_VUCOMISS:
		shape->flags_overwritten = FLAGS_ALL;
		break;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		shape->flags_overwritten = FLAGS_OTHER;
		break;
	default:
		break;
	}
}

static void describe_layout(struct shape *shape, const ZydisDecodedInstruction *instruction,
			    const ZydisDecoderContext *context)
{
	const ZydisDecodedInstructionRaw *raw = &instruction->raw;
	shape->length = shape->fixed_bytes = instruction->length;
	shape->modrm_offset = raw->modrm.offset;
	shape->displacement_offset = raw->disp.offset;
	shape->displacement_bytes = raw->disp.size / 8;
	bool is_compressed = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && raw->disp.size == 8;
	shape->displacement_scale = is_compressed ? context->cd8_scale : 1;
	shape->immediate_offset = raw->imm[0].offset;
	shape->immediate_bytes = raw->imm[0].size / 8;
	shape->extends_base = context->vector_unified.B;
	shape->extends_index = context->vector_unified.X;
	// 3DNow! has its opcode last, four-operand forms name a register in their immediate, and int a
	// service.
	bool has_register_last = instruction->operand_count_visible >= 4 && raw->imm[0].size;
	if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW || has_register_last ||
	    instruction->mnemonic == ZYDIS_MNEMONIC_INT)
		return;
	if (raw->disp.size)
		shape->fixed_bytes = raw->disp.offset;
	else if (raw->imm[0].size)
		shape->fixed_bytes = raw->imm[0].offset;
}

static void use_register(struct shape *shape, ZydisRegister reg, bool is_written)
{
	int number = general_register(reg);
	if (number == NO_REGISTER)
		return;
	shape->registers_used |= REGISTER_BIT(number);
	if (is_written)
		shape->registers_written |= REGISTER_BIT(number);
}

static int access_kinds(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	const char *name = decoded->name;
	if (text_after(name, "clflush"))
		return ACCESS_FLUSH;
	if (text_equal(name, "clwb"))
		return ACCESS_WRITE_BACK;
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || operand->mem.type == ZYDIS_MEMOP_TYPE_MIB ||
	    decoded->instruction.mnemonic == ZYDIS_MNEMONIC_NOP || text_after(name, "cl") ||
	    text_after(name, "vgatherpf") || text_after(name, "vscatterpf"))
		return 0;
	if (text_after(name, "prefetch"))
		return ACCESS_PREFETCH;
	int kinds = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? ACCESS_LOAD : 0;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
		kinds |= ACCESS_STORE;
		const char *stem = name + (name[0] == 'v');
		if (text_after(stem, "movnt") || text_after(stem, "movdir") || text_equal(stem, "maskmovdqu"))
			kinds |= ACCESS_NONTEMPORAL;
	}
	return kinds;
}

static struct address_form form_of(const struct decoded *decoded, const ZydisDecodedOperandMem *memory)
{
	bool is_gather = memory->type == ZYDIS_MEMOP_TYPE_VSIB;
	return (struct address_form){.base = general_register(memory->base),
				     .index = is_gather ? vector_register(memory->index)
							: general_register(memory->index),
				     .scale = memory->scale,
				     .in_tls = memory->segment == ZYDIS_REGISTER_FS,
				     .is_32_bit = decoded->instruction.address_width == 32};
}

static void describe_memory(struct shape *shape, const struct decoded *decoded,
			    const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	bool is_string = decoded->instruction.meta.category == ZYDIS_CATEGORY_STRINGOP;
	use_register(shape, memory->base, is_string);
	use_register(shape, memory->index, false);
	if (memory->base == ZYDIS_REGISTER_RIP)
		shape->is_rip_relative = true;
	if (memory->base == ZYDIS_REGISTER_EIP)
		shape->flow = FLOW_UNSUPPORTED;

	int kinds = access_kinds(decoded, operand);
	if (!kinds || shape->access_count == 2)
		return;
	shape->accesses[shape->access_count++] = (struct memory_access){
		.form = form_of(decoded, memory),
		.kinds = kinds,
		.bytes = kinds & (ACCESS_LOAD | ACCESS_STORE) ? operand->size / 8 : 1,
		.is_explicit = operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT,
	};
	if (memory->type == ZYDIS_MEMOP_TYPE_VSIB)
		shape->index_bytes = decoded->instruction.opcode & 1 ? 8 : 4;
}

static void describe_operands(struct shape *shape, const struct decoded *decoded)
{
	for (int i = 0; i < decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			use_register(shape, operand->reg.value,
				     operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			describe_memory(shape, decoded, operand);
	}
	const ZydisDecodedOperand *first = &decoded->operands[0];
	bool starts_with_register =
		decoded->instruction.operand_count && first->type == ZYDIS_OPERAND_TYPE_REGISTER;
	shape->register_operand = starts_with_register ? general_register(first->reg.value) : NO_REGISTER;
}

static enum arithmetic arithmetic_of(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return ARITHMETIC_MOVE;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_INC:
		return ARITHMETIC_ADD;
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_DEC:
		return ARITHMETIC_SUBTRACT;
	case ZYDIS_MNEMONIC_SHL:
		return ARITHMETIC_SHIFT_LEFT;
	case ZYDIS_MNEMONIC_LEA:
		return ARITHMETIC_LEA;
	default:
		return ARITHMETIC_OTHER;
	}
}

static void describe_arithmetic(struct shape *shape, const struct decoded *decoded)
{
	const ZydisDecodedOperand *source = &decoded->operands[1];
	shape->source_register = NO_REGISTER;
	if (shape->register_operand == NO_REGISTER || decoded->operands[0].size != 64)
		return;
	if (decoded->instruction.operand_count_visible > 1 && source->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		if (source->size != 64 || general_register(source->reg.value) == NO_REGISTER)
			return;
		shape->source_register = general_register(source->reg.value);
	}
	shape->arithmetic = arithmetic_of(decoded->instruction.mnemonic);
	if (shape->arithmetic == ARITHMETIC_LEA)
		shape->lea_form = form_of(decoded, &source->mem);
}

static bool replaces_first_operand(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
	       mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
	       mnemonic == ZYDIS_MNEMONIC_LEA;
}

static void describe_replacement(struct shape *shape, const struct decoded *decoded)
{
	const ZydisDecodedOperand *source = &decoded->operands[1];
	int reg = shape->register_operand;
	if (!replaces_first_operand(decoded->instruction.mnemonic) || reg == NO_REGISTER ||
	    decoded->operands[0].size < 32)
		return;
	bool is_read =
		source->type == ZYDIS_OPERAND_TYPE_REGISTER && general_register(source->reg.value) == reg;
	if (source->type == ZYDIS_OPERAND_TYPE_MEMORY)
		is_read = general_register(source->mem.base) == reg ||
			  general_register(source->mem.index) == reg;
	shape->registers_replaced = is_read ? 0 : REGISTER_BIT(reg);
}

static void count_accesses_per_unit(struct shape *shape, enum work_units units, int bytes)
{
	shape->units = units;
	for (int i = 0; i < shape->access_count; i++) {
		shape->accesses[i].is_per_unit = true;
		shape->accesses[i].bytes = bytes;
	}
}

static const ZydisDecodedOperand *memory_operand(const struct decoded *decoded)
{
	for (int i = 0; i < decoded->instruction.operand_count; i++)
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			return &decoded->operands[i];
	return NULL;
}

static bool has_opmask(const ZydisDecodedInstruction *instruction)
{
	return instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
	       instruction->avx.mask.reg > ZYDIS_REGISTER_K0;
}

static int tile_register(const ZydisDecodedOperand *operand)
{
	return (int)(operand->reg.value - ZYDIS_REGISTER_TMM0);
}

// Returns the width of the instruction.
static enum width describe_lanes(struct shape *shape, const struct decoded *decoded, enum flop_lanes lanes,
				 int lane_bits)
{
	int bits = decoded->instruction.avx.vector_length ? decoded->instruction.avx.vector_length : 128;
	enum width width = WIDTH_SCALAR;
	shape->lanes = 1;
	if (lanes == LANES_VECTOR) {
		width = bits == 512 ? WIDTH_512 : bits == 256 ? WIDTH_256 : WIDTH_128;
		shape->lanes = bits / lane_bits;
	} else if (lanes == LANES_MMX) {
		shape->lanes = 64 / lane_bits;
	} else if (lanes == LANES_TILE) {
		width = WIDTH_TILE;
		shape->units = UNITS_TILE_PRODUCT;
		shape->unit_register =
			8 * tile_register(&decoded->operands[0]) + tile_register(&decoded->operands[1]);
	}
	if (has_opmask(&decoded->instruction))
		shape->units = UNITS_OPMASK;
	return width;
}

static void describe_flops(struct shape *shape, const struct decoded *decoded)
{
	struct flop_rule rule;
	if (!flop_rule_for(decoded->name, &rule))
		return;
	enum width width = describe_lanes(shape, decoded, rule.lanes, rule.lane_bits);
	shape->flop_kind = flop_kind(rule.precision, width, rule.operation);
	shape->flops = shape->units ? rule.flops : rule.flops * shape->lanes;
}

static void describe_int_ops(struct shape *shape, const struct decoded *decoded)
{
	struct integer_rule rule;
	if (!integer_rule_for(decoded->name, &rule))
		return;
	bool is_mmx = decoded->operands[0].size == 64;
	enum flop_lanes lanes = decoded->name[0] == 't' ? LANES_TILE : is_mmx ? LANES_MMX : LANES_VECTOR;
	enum width width = describe_lanes(shape, decoded, lanes, rule.lane_bits);
	// MMX has no roof of its own.
	shape->flop_kind = FLOP_KINDS + integer_kind(rule.element, is_mmx ? WIDTH_128 : width);
	shape->flops = shape->units ? rule.ops : rule.ops * shape->lanes;
}

// Call after describe_flops(), and before integer operations take the same fields.
static void describe_result(struct shape *shape, const struct decoded *decoded)
{
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
	const ZydisDecodedOperand *first = &decoded->operands[0];
	if (mnemonic == ZYDIS_MNEMONIC_DIV || mnemonic == ZYDIS_MNEMONIC_IDIV)
		shape->result = RESULT_QUOTIENT;
	if (!shape->flops || first->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    first->reg.value < ZYDIS_REGISTER_XMM0 || first->reg.value > ZYDIS_REGISTER_ZMM31)
		return;
	shape->result = decoded->name[0] == 'v' ? RESULT_AVX : RESULT_SSE;
	shape->result_register = vector_register(first->reg.value);
}

// These shuffle their source, although Zydis gives them the exception class of those that do not.
static bool is_misclassed_shuffle(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_VCVTNE2PS2BF16 || mnemonic == ZYDIS_MNEMONIC_VDBPSADBW ||
	       mnemonic == ZYDIS_MNEMONIC_VGF2P8AFFINEQB || mnemonic == ZYDIS_MNEMONIC_VGF2P8AFFINEINVQB;
}

// A masked access moves only its active lanes, unless it is a broadcast or feeds a shuffle. The exception
// class tells which, since it says whether an idle lane can fault.
static bool memory_follows_opmask(const struct shape *shape, const ZydisDecodedInstruction *instruction,
				  const ZydisDecodedOperand *memory)
{
	if (shape->flops && shape->flop_kind < FLOP_KINDS)
		return memory->element_count == shape->lanes;
	if (instruction->avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID ||
	    is_misclassed_shuffle(instruction->mnemonic))
		return false;
	switch (instruction->meta.exception_class) {
	case ZYDIS_EXCEPTION_CLASS_E1:
	case ZYDIS_EXCEPTION_CLASS_E2:
	case ZYDIS_EXCEPTION_CLASS_E3:
	case ZYDIS_EXCEPTION_CLASS_E4:
	case ZYDIS_EXCEPTION_CLASS_E5:
	case ZYDIS_EXCEPTION_CLASS_E6:
	case ZYDIS_EXCEPTION_CLASS_E10:
	case ZYDIS_EXCEPTION_CLASS_E11:
		return true;
	default:
		return false;
	}
}

static void describe_masked_memory(struct shape *shape, const struct decoded *decoded,
				   const ZydisDecodedOperand *memory)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	bool is_maskmov = text_after(decoded->name, "vmaskmovp") || text_after(decoded->name, "vpmaskmov");
	if (shape->index_bytes) {
		shape->lane_bytes = memory->size / 8;
		int widest = shape->index_bytes > shape->lane_bytes ? shape->index_bytes : shape->lane_bytes;
		shape->lanes = instruction->avx.vector_length / 8 / widest;
	} else if (is_maskmov ||
		   (has_opmask(instruction) && memory_follows_opmask(shape, instruction, memory))) {
		// One mask bit of a dot product covers several elements.
		shape->lanes = shape->flops ? shape->lanes : memory->element_count;
		shape->lane_bytes = memory->size / 8 / shape->lanes;
	} else {
		return;
	}
	count_accesses_per_unit(shape, has_opmask(instruction) ? UNITS_OPMASK : UNITS_VECTOR_MASK,
				shape->lane_bytes);
	if (shape->units == UNITS_VECTOR_MASK)
		shape->unit_register = vector_register(decoded->operands[is_maskmov ? 1 : 2].reg.value);
}

static void describe_units(struct shape *shape, const struct decoded *decoded)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	const ZydisDecodedOperand *memory = shape->access_count ? memory_operand(decoded) : NULL;
	if (has_opmask(instruction))
		shape->unit_register = instruction->avx.mask.reg - ZYDIS_REGISTER_K0;
	if (!memory)
		return;
	if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP) {
		if (instruction->attributes &
		    (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) {
			bool compares =
				text_after(decoded->name, "cmps") || text_after(decoded->name, "scas");
			count_accesses_per_unit(shape, compares ? UNITS_REPEAT_UNTIL : UNITS_REPEAT,
						memory->size / 8);
			shape->registers_used |= REGISTER_BIT(RCX);
		}
	} else if (text_after(decoded->name, "tileload") || text_after(decoded->name, "tilestore")) {
		count_accesses_per_unit(shape, UNITS_TILE_BYTES, 1);
		shape->unit_register = tile_register(&decoded->operands[memory == decoded->operands ? 1 : 0]);
	} else {
		describe_masked_memory(shape, decoded, memory);
	}
}

// The no-op in rlprof.h, which no compiler writes: nopq (%r14,%r15,8) with a needless REX.R.
static bool is_region_mark(const uint8_t *bytes, size_t length)
{
	static const uint8_t point[] = {0x4f, 0x0f, 0x1f, 0x04, 0xfe};
	return length == sizeof(point) && __builtin_memcmp(bytes, point, sizeof(point)) == 0;
}

static enum decode_status classify_failure(ZyanStatus status, uint8_t first_byte)
{
	static const uint8_t only_in_32_bits[] = {0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f, 0x27, 0x2f, 0x37,
						  0x3f, 0x60, 0x61, 0x82, 0x9a, 0xce, 0xd4, 0xd6, 0xea};
	if (status == ZYDIS_STATUS_NO_MORE_DATA)
		return DECODE_TRUNCATED;
	for (size_t i = 0; i < sizeof(only_in_32_bits); i++)
		if (first_byte == only_in_32_bits[i])
			return DECODE_INVALID;
	return status == ZYDIS_STATUS_ILLEGAL_LOCK || status == ZYDIS_STATUS_INSTRUCTION_TOO_LONG
		       ? DECODE_INVALID
		       : DECODE_UNKNOWN;
}

enum decode_status shape_decode(struct shape *shape, const uint8_t *bytes, size_t available)
{
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	struct decoded decoded;
	ZydisDecodedInstruction *instruction = &decoded.instruction;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, &context, bytes, available, instruction);
	if (ZYAN_SUCCESS(status))
		status = ZydisDecoderDecodeOperands(&decoder, &context, instruction, decoded.operands,
						    instruction->operand_count);
	if (ZYAN_FAILED(status))
		return classify_failure(status, bytes[0]);
	decoded.name = ZydisMnemonicGetString(instruction->mnemonic);

	*shape = (struct shape){
		.flow = classify_flow(&decoded),
		.is_pause = instruction->mnemonic == ZYDIS_MNEMONIC_PAUSE ||
			    instruction->meta.category == ZYDIS_CATEGORY_WAITPKG,
		.is_serializing = instruction->mnemonic == ZYDIS_MNEMONIC_CPUID ||
				  instruction->mnemonic == ZYDIS_MNEMONIC_SERIALIZE,
	};
	if (is_region_mark(bytes, instruction->length))
		shape->flow = FLOW_REGION_MARK;
	describe_layout(shape, instruction, &context);
	describe_flags(shape, instruction);
	describe_operands(shape, &decoded);
	describe_arithmetic(shape, &decoded);
	describe_replacement(shape, &decoded);
	describe_flops(shape, &decoded);
	describe_result(shape, &decoded);
	describe_int_ops(shape, &decoded);
	describe_units(shape, &decoded);
	return DECODE_OK;
}

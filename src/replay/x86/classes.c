#include "replay/x86/classes.h"

#include <fnmatch.h>
#include <string.h>

#include "records/kinds.h"
#include "util/util.h"

struct family {
	int class;
	const char *patterns; // of stems, for fnmatch() with FNM_EXTMATCH
};

// In both tables the first match counts.
static const struct family general_families[] = {
	{NO_CLASS, "@(nop|endbr*|prefetch*|zeroupper|push|pop|leave|emms|fxch|fwait)"},
	{OP_MOVE, "@(mov|movzx|movnti)"},
	{OP_DIVIDE_SHORT, "@(div|idiv)"},
	{OP_MULTIPLY, "@(mul|mulx|imul|crc32|pdep|pext|bs[fr]|sh[lr]d)"},
	{OP_SHIFT, "@(s[ah][lr]*|r[oc][lr]*|cmov*|set*|adc*|adox|sbb|bt*|bextr|bzhi|popcnt|[lt]zcnt)"},
	{OP_FENCE, "@([lms]fence|cpuid|rdtsc*|pause|serialize|xsave*|xrstor*|clflush*|syscall)"},
	{OP_X87_DIVIDE, "f@(*div*|sqrt|sin*|cos|p*tan|prem*|yl2x*|2xm1|scale)"},
	{OP_X87, "f?(i)@(add*|sub*|mul*|com*|ucom*|rndint)"},
	{OP_MOVE, "f*"},
};

static const struct family vector_families[] = {
	{OP_GATHER, "*gather*"},
	{OP_SCATTER, "*scatter*"},
	{OP_TRANSFER, "@(*comis[sd]|*movmsk*|ptest|testp[sd]|pcmp[ei]str*)"},
	{OP_CONVERT, "@(cvt*|round*|rndscale*|getexp*|getmant*|scalef*|reduce*|fixupimm*)"},
	{OP_FP_ADD, "cmp*"},
	{OP_VECTOR_MULTIPLY, "@(pmul*|pmadd*|pdp*|*psadbw|pclmul*|aes*|sha*|gf2p8*)"},
	{OP_SHUFFLE, "permil*"},
	{OP_PERMUTE, "@(perm*|*broadcast*|insert[fi]*|extract[fi]*|align[dq]|*compress*|*expand*|shuf[fi]*)"},
	{OP_SHUFFLE,
	 "@(*shuf*|*unpck*|pack*|palignr|pmov*|pins*|pext*|insertps|extractps|ps[lr][la]*|pro[lr]*)"},
	{OP_SHUFFLE, "mov@(ddup|s[hl]dup|hlps|lhps|[hl]p[sd])"},
	{OP_MOVE, "@(mov[au]p[sd]|movdq[au]*|movnt*|lddqu)"},
};

static int class_in(const struct family *families, size_t count, const char *stem, int otherwise)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(families[i].patterns, stem, FNM_EXTMATCH) == 0)
			return families[i].class;
	return otherwise;
}

static int class_of_flops(const struct decoding *decoding, enum precision precision, enum operation operation)
{
	static const int classes[] = {
		[OPERATION_ADD] = OP_FP_ADD, [OPERATION_MUL] = OP_FP_MULTIPLY, [OPERATION_FMA] = OP_FP_FMA};
	if (operation != OPERATION_DIV)
		return classes[operation];
	if (strstr(decoding->stem, "sqrt"))
		return precision == PRECISION_FP64 ? OP_SQRT_64 : OP_SQRT_32;
	return precision == PRECISION_FP64 ? OP_DIVIDE_64 : OP_DIVIDE_32;
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

// The load or store unit does these alone.
static bool only_moves_memory(const struct decoding *decoding)
{
	const char *stem = decoding->stem;
	if (decoding->stores)
		return starts_with(stem, "mov");
	bool merges = starts_with(stem, "movh") || starts_with(stem, "movl");
	return decoding->loads && !merges && (starts_with(stem, "mov") || strstr(stem, "broadcast"));
}

static int class_of_vector(const struct decoding *decoding)
{
	if (only_moves_memory(decoding))
		return NO_CLASS;
	int class = class_in(vector_families, ARRAY_LENGTH(vector_families), decoding->stem, OP_VECTOR);
	return class == OP_VECTOR && decoding->has_general ? OP_TRANSFER : class;
}

static int class_of_general(const struct decoding *decoding)
{
	const ZydisDecodedInstruction *instruction = &decoding->instruction;
	bool exchanges = instruction->mnemonic == ZYDIS_MNEMONIC_XCHG && decoding->stores;
	if (exchanges || (instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK))
		return OP_ATOMIC;
	if (instruction->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
		return OP_STRING;
	if (instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
		return OP_BRANCH;
	if (instruction->mnemonic == ZYDIS_MNEMONIC_LEA)
		return decoding->operands[1].mem.scale > 1 ? OP_ADDRESS : OP_INTEGER;
	if (only_moves_memory(decoding))
		return NO_CLASS;
	if (decoding->has_mask)
		return decoding->has_general || strstr(decoding->stem, "test") ? OP_TRANSFER : OP_MASK;
	int class = class_in(general_families, ARRAY_LENGTH(general_families), decoding->stem, OP_INTEGER);
	// Only moves between registers are done by renaming.
	bool has_constant = instruction->raw.imm[0].size;
	return class == OP_MOVE && has_constant ? OP_INTEGER : class;
}

static enum work_kind kind_of_move(const struct decoding *decoding)
{
	if (decoding->uses_stack)
		return WORK_STACK;
	return decoding->stores ? WORK_STORE : decoding->loads ? WORK_LOAD : WORK_INTEGER;
}

static enum work_kind kind_of(int class, const struct decoding *decoding)
{
	ZydisInstructionCategory category = decoding->instruction.meta.category;
	switch (class) {
	case OP_BRANCH:
		return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ? WORK_CALL
											 : WORK_BRANCH;
	case OP_MULTIPLY:
		return WORK_INTEGER_MULTIPLY;
	case OP_DIVIDE_SHORT:
		return WORK_INTEGER_DIVIDE;
	case OP_ATOMIC:
		return WORK_ATOMIC;
	case OP_FP_ADD:
	case OP_X87:
		return WORK_FP_ADD;
	case OP_FP_MULTIPLY:
		return WORK_FP_MULTIPLY;
	case OP_FP_FMA:
		return WORK_FP_FMA;
	case OP_DIVIDE_32:
	case OP_DIVIDE_64:
	case OP_X87_DIVIDE:
		return WORK_FP_DIVIDE;
	case OP_SQRT_32:
	case OP_SQRT_64:
		return WORK_FP_ROOT;
	case OP_VECTOR:
	case OP_VECTOR_MULTIPLY:
		return WORK_VECTOR_INTEGER;
	case OP_SHUFFLE:
	case OP_PERMUTE:
	case OP_CONVERT:
	case OP_TRANSFER:
		return WORK_SHUFFLE;
	case OP_GATHER:
	case OP_SCATTER:
		return WORK_GATHER;
	case OP_MOVE:
		return decoding->vector_bits ? WORK_SHUFFLE : WORK_INTEGER;
	case NO_CLASS:
	case OP_STRING:
		return kind_of_move(decoding);
	default:
		return WORK_INTEGER;
	}
}

static enum width width_of_bits(int bits)
{
	return bits > 256 ? WIDTH_512 : bits > 128 ? WIDTH_256 : bits ? WIDTH_128 : WIDTH_SCALAR;
}

void classify(struct op *op, const struct decoding *decoding, int flop_kind)
{
	enum precision precision = flop_kind / (WIDTH_COUNT * OPERATION_COUNT);
	enum width width = flop_kind / OPERATION_COUNT % WIDTH_COUNT;
	op->width = op->access_width = width_of_bits(decoding->vector_bits);
	if (flop_kind >= FLOP_KINDS)
		op->flops = 0; // they are integer operations
	if (op->flops && decoding->vector_bits) {
		op->class = class_of_flops(decoding, precision, flop_kind % OPERATION_COUNT);
		op->has_fp32 = precision != PRECISION_FP64;
		op->width = width == WIDTH_SCALAR ? width : op->width;
	} else {
		op->class = decoding->vector_bits ? class_of_vector(decoding) : class_of_general(decoding);
	}
	if (op->class < FIRST_CLASS_WITH_WIDTHS || op->class == NO_CLASS)
		op->width = WIDTH_SCALAR;
	op->kind = kind_of(op->class, decoding);
}

// SIMD mnemonics read as [v] STEM [132|213|231] TYPE, so two small tables cover them all.
#include "runtime/x86/flops.h"

#include "runtime/base/text.h"

#define END_OF(table) ((table) + sizeof(table) / sizeof((table)[0]))

struct stem {
	const char *name;
	enum operation operation;
	int flops;
	int lane_bits; // where a lane is more than one element
};

static const struct stem simd_stems[] = {
	{"add", OPERATION_ADD, 1, 0},
	{"sub", OPERATION_ADD, 1, 0},
	{"addsub", OPERATION_ADD, 1, 0},
	{"hadd", OPERATION_ADD, 1, 0},
	{"hsub", OPERATION_ADD, 1, 0},
	{"min", OPERATION_ADD, 1, 0},
	{"max", OPERATION_ADD, 1, 0},
	{"range", OPERATION_ADD, 1, 0},
	{"mul", OPERATION_MUL, 1, 0},
	{"rcp", OPERATION_MUL, 1, 0},
	{"rcp14", OPERATION_MUL, 1, 0},
	{"rcp28", OPERATION_MUL, 1, 0},
	{"rsqrt", OPERATION_MUL, 1, 0},
	{"rsqrt14", OPERATION_MUL, 1, 0},
	{"rsqrt28", OPERATION_MUL, 1, 0},
	{"div", OPERATION_DIV, 1, 0},
	{"sqrt", OPERATION_DIV, 1, 0},
	{"fmadd", OPERATION_FMA, 2, 0},
	{"fmsub", OPERATION_FMA, 2, 0},
	{"fnmadd", OPERATION_FMA, 2, 0},
	{"fnmsub", OPERATION_FMA, 2, 0},
	{"fmaddsub", OPERATION_FMA, 2, 0},
	{"fmsubadd", OPERATION_FMA, 2, 0},
	{"4fmadd", OPERATION_FMA, 8, 0},
	{"4fnmadd", OPERATION_FMA, 8, 0},
	// Complex fp16: four multiplies, and two or four adds.
	{"fmulc", OPERATION_FMA, 6, 32},
	{"fcmulc", OPERATION_FMA, 6, 32},
	{"fmaddc", OPERATION_FMA, 8, 32},
	{"fcmaddc", OPERATION_FMA, 8, 32},
};

static const struct simd_type {
	const char *suffix;
	enum precision precision;
	enum flop_lanes lanes;
	int bits;
} simd_types[] = {
	{"pd", PRECISION_FP64, LANES_VECTOR, 64}, {"sd", PRECISION_FP64, LANES_ONE, 64},
	{"ps", PRECISION_FP32, LANES_VECTOR, 32}, {"ss", PRECISION_FP32, LANES_ONE, 32},
	{"ph", PRECISION_FP16, LANES_VECTOR, 16}, {"sh", PRECISION_FP16, LANES_ONE, 16},
};

// x87 mnemonics read as f [i] STEM [r] [p].
static const struct stem x87_stems[] = {
	{"add", OPERATION_ADD, 1, 0}, {"sub", OPERATION_ADD, 1, 0},  {"mul", OPERATION_MUL, 1, 0},
	{"div", OPERATION_DIV, 1, 0}, {"sqrt", OPERATION_DIV, 1, 0},
};

static const struct irregular {
	const char *name;
	struct flop_rule rule;
} irregulars[] = {
	{"dppd", {PRECISION_FP64, OPERATION_FMA, LANES_VECTOR, 128, 3}},
	{"dpps", {PRECISION_FP32, OPERATION_FMA, LANES_VECTOR, 128, 7}},
	{"dpbf16ps", {PRECISION_BF16, OPERATION_FMA, LANES_VECTOR, 32, 4}},
	{"tdpbf16ps", {PRECISION_BF16, OPERATION_FMA, LANES_TILE, 32, 4}},
	{"tdpfp16ps", {PRECISION_FP16, OPERATION_FMA, LANES_TILE, 32, 4}},
	{"pfadd", {PRECISION_FP32, OPERATION_ADD, LANES_MMX, 32, 1}},
	{"pfsub", {PRECISION_FP32, OPERATION_ADD, LANES_MMX, 32, 1}},
	{"pfsubr", {PRECISION_FP32, OPERATION_ADD, LANES_MMX, 32, 1}},
	{"pfacc", {PRECISION_FP32, OPERATION_ADD, LANES_MMX, 32, 1}},
	{"pfnacc", {PRECISION_FP32, OPERATION_ADD, LANES_MMX, 32, 1}},
	{"pfpnacc", {PRECISION_FP32, OPERATION_ADD, LANES_MMX, 32, 1}},
	{"pfmin", {PRECISION_FP32, OPERATION_ADD, LANES_MMX, 32, 1}},
	{"pfmax", {PRECISION_FP32, OPERATION_ADD, LANES_MMX, 32, 1}},
	{"pfmul", {PRECISION_FP32, OPERATION_MUL, LANES_MMX, 32, 1}},
	{"pfrcp", {PRECISION_FP32, OPERATION_MUL, LANES_ONE, 32, 1}},
	{"pfsqrt", {PRECISION_FP32, OPERATION_MUL, LANES_ONE, 32, 1}},
};

static const char *skip(const char *text, const char *optional)
{
	const char *rest = text_after(text, optional);
	return rest ? rest : text;
}

static bool simd_rule(const char *name, struct flop_rule *rule)
{
	for (const struct stem *stem = simd_stems; stem < END_OF(simd_stems); stem++) {
		const char *suffix = text_after(name, stem->name);
		if (!suffix)
			continue;
		suffix = skip(skip(skip(suffix, "132"), "213"), "231");
		for (const struct simd_type *type = simd_types; type < END_OF(simd_types); type++) {
			if (!text_equal(suffix, type->suffix))
				continue;
			*rule = (struct flop_rule){type->precision, stem->operation, type->lanes,
						   stem->lane_bits ? stem->lane_bits : type->bits,
						   stem->flops};
			return true;
		}
	}
	return false;
}

static bool x87_rule(const char *name, struct flop_rule *rule)
{
	if (name[0] != 'f')
		return false;
	for (const struct stem *stem = x87_stems; stem < END_OF(x87_stems); stem++) {
		const char *rest = text_after(skip(name + 1, "i"), stem->name);
		if (rest && !*skip(skip(rest, "r"), "p")) {
			*rule = (struct flop_rule){PRECISION_FP80, stem->operation, LANES_ONE, 80,
						   stem->flops};
			return true;
		}
	}
	return false;
}

bool flop_rule_for(const char *mnemonic, struct flop_rule *rule)
{
	const char *name = skip(mnemonic, "v");
	for (const struct irregular *irregular = irregulars; irregular < END_OF(irregulars); irregular++) {
		if (text_equal(name, irregular->name)) {
			*rule = irregular->rule;
			return true;
		}
	}
	return simd_rule(name, rule) || x87_rule(mnemonic, rule);
}

// Minima, maxima and psubb are left out with the comparisons, since libc searches strings with them. The
// dynamic linker's strcmp alone would make every short program look like integer work.
static const struct integer_family {
	struct integer_rule rule;
	const char *names[8];
} integer_families[] = {
	{{ELEMENT_INT8, 8, 1}, {"paddb", "paddsb", "paddusb", "psubsb", "psubusb", "pavgb"}},
	{{ELEMENT_INT16, 16, 1}, {"paddw", "paddsw", "paddusw", "psubw", "psubsw", "psubusw", "pavgw"}},
	{{ELEMENT_INT16, 16, 1}, {"phaddw", "phaddsw", "phsubw", "phsubsw"}},
	{{ELEMENT_INT16, 16, 1}, {"pmullw", "pmulhw", "pmulhuw", "pmulhrsw"}},
	{{ELEMENT_INT32, 32, 1}, {"paddd", "psubd", "phaddd", "phsubd", "pmulld"}},
	{{ELEMENT_INT32, 64, 1}, {"pmuldq", "pmuludq"}},
	{{ELEMENT_INT64, 64, 1}, {"paddq", "psubq", "pmullq"}},
	// Two multiplies, and the add between them.
	{{ELEMENT_INT8, 16, 3}, {"pmaddubsw"}},
	{{ELEMENT_INT16, 32, 3}, {"pmaddwd"}},
	// These accumulate, so there is an add for each multiply.
	{{ELEMENT_INT8, 32, 8}, {"pdpbusd", "pdpbusds", "tdpbssd", "tdpbsud", "tdpbusd", "tdpbuud"}},
	{{ELEMENT_INT8, 32, 8}, {"pdpbssd", "pdpbssds", "pdpbsud", "pdpbsuds", "pdpbuud", "pdpbuuds"}},
	{{ELEMENT_INT16, 32, 4}, {"pdpwssd", "pdpwssds"}},
	{{ELEMENT_INT16, 32, 4}, {"pdpwsud", "pdpwsuds", "pdpwusd", "pdpwusds", "pdpwuud", "pdpwuuds"}},
	{{ELEMENT_INT64, 64, 2}, {"pmadd52luq", "pmadd52huq"}},
	// A sum of n differences is n subtractions and n - 1 adds.
	{{ELEMENT_INT8, 64, 15}, {"psadbw"}},
	{{ELEMENT_INT8, 16, 7}, {"mpsadbw", "dbpsadbw"}},
};

bool integer_rule_for(const char *mnemonic, struct integer_rule *rule)
{
	const char *name = skip(mnemonic, "v");
	for (const struct integer_family *family = integer_families; family < END_OF(integer_families);
	     family++) {
		for (const char *const *member = family->names; member < END_OF(family->names) && *member;
		     member++) {
			if (text_equal(name, *member)) {
				*rule = family->rule;
				return true;
			}
		}
	}
	return false;
}

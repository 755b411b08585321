// The flop rules and instruction shapes, against all that Zydis knows.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <Zydis/Zydis.h>

#include "runtime/shared/session_file.h"
#include "runtime/x86/cpuid.h"
#include "runtime/x86/flops.h"
#include "runtime/x86/shape.h"
#include "util/util.h"

bool cpuid_is_emulated(void)
{
	return false;
}

// Floating-point mnemonics that count nothing, by how they start once any leading v is gone.
static const char *const not_arithmetic[] = {
	// moves, shuffles and logic
	"mov",
	"maskmov",
	"broadcast",
	"bcst",
	"gather",
	"scatter",
	"compress",
	"expand",
	"extract",
	"insert",
	"blend",
	"perm",
	"shuf",
	"unpck",
	"and",
	"or",
	"xor",
	"test",
	"fld",
	"fst",
	"fild",
	"fist",
	"fbld",
	"fbstp",
	"fcmov",
	"fxch",
	"fabs",
	"fchs",
	"pswapd",
	// compares, conversions and rounding
	"cmp",
	"comi",
	"ucomi",
	"fpclass",
	"cvt",
	"round",
	"rndscale",
	"reduce",
	"frcz",
	"fcom",
	"fucom",
	"ficom",
	"ftst",
	"fxam",
	"frndint",
	"pfcmp",
	"pf2i",
	// work on the exponent, and special values
	"getexp",
	"getmant",
	"scalef",
	"fixupimm",
	"fscale",
	"fxtract",
	// whole functions, and the steps that refine a 3DNow! estimate
	"exp2",
	"f2xm1",
	"fcos",
	"fsin",
	"fptan",
	"fpatan",
	"fprem",
	"fyl2x",
	"pfcpit1",
	"pfrcpit",
	"pfrsqit1",
	// control of the unit
	"fn",
	"fdecstp",
	"fincstp",
	"ffree",
	"fwait",
	"femms",
	"frstor",
	"fxrstor",
	"fxsave",
	"fdisi",
	"feni",
	"fsetpm",
	// integer and system instructions whose names end like floating-point ones
	"pabs",
	"paddsets",
	"pcmp",
	"pcompress",
	"pmax",
	"pmin",
	"pdp",
	"p4dp",
	"pmacs",
	"pmadcs",
	"tdpbs",
	"tdpbu",
	"insd",
	"outsd",
	"lodsd",
	"scasd",
	"stosd",
	"lss",
	"incssp",
	"rdssp",
	"wrss",
	"wruss",
	"clflush",
	"push",
	"psmash",
	"seamops",
	// Knights Corner's own, which runs no Linux binary
	"addn",
	"addsets",
	"subr",
	"fmadd233",
	"gmax",
	"gmin",
	"rcp23",
	"rsqrt23",
	"log2",
	"scalep",
	"rndfxpnt",
	"fixupnan",
	"loadunpack",
	"packstore",
};

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static bool is_listed(const char *name)
{
	// "fn" stands for the no-wait x87 forms, not for vfnmadd.
	const char *stem = name + (name[0] == 'v' && !starts_with(name, "vfn"));
	for (size_t i = 0; i < ARRAY_LENGTH(not_arithmetic); i++)
		if (starts_with(stem, not_arithmetic[i]))
			return true;
	return false;
}

static bool looks_floating_point(const char *name)
{
	static const char *const endings[] = {"ps", "pd", "ph", "ss", "sd", "sh", "bf16"};
	for (size_t i = 0; i < ARRAY_LENGTH(endings); i++)
		if (strlen(name) > strlen(endings[i]) &&
		    strcmp(name + strlen(name) - strlen(endings[i]), endings[i]) == 0)
			return true;
	return name[0] == 'f' || starts_with(name, "pf") || starts_with(name, "vf") ||
	       starts_with(name, "tdp");
}

static void every_floating_point_mnemonic_is_ruled_or_excused(void **state)
{
	(void)state;
	int ruled = 0, undecided = 0;
	for (int mnemonic = 1; mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE; mnemonic++) {
		const char *name = ZydisMnemonicGetString(mnemonic);
		struct flop_rule rule;
		bool has_rule = flop_rule_for(name, &rule);
		ruled += has_rule;
		if (has_rule != (looks_floating_point(name) && !is_listed(name))) {
			print_message("%s %s\n", name,
				      has_rule ? "has a flop rule, but is no arithmetic"
					       : "has no flop rule");
			undecided++;
		}
	}
	assert_int_equal(undecided, 0);
	assert_true(ruled > 250);
}

static struct shape shape_of(const char *hex)
{
	uint8_t bytes[16];
	size_t length = 0;
	for (char *rest = (char *)hex; *rest;)
		bytes[length++] = (uint8_t)strtoul(rest, &rest, 16);
	struct shape shape;
	assert_int_equal(shape_decode(&shape, bytes, length), DECODE_OK);
	assert_int_equal(shape.length, length);
	return shape;
}

static void instructions_have_their_documented_worth(void **state)
{
	(void)state;
	static const struct {
		const char *hex;
		enum precision precision;
		enum width width;
		int flops;
		enum work_units units;
		int lanes, bytes;
	} cases[] = {
		{"f2 0f 58 08", PRECISION_FP64, WIDTH_SCALAR, 1, UNITS_NONE, 1, 8},        // addsd (%rax)
		{"c4 e2 75 b8 c2", PRECISION_FP32, WIDTH_256, 16, UNITS_NONE, 8, 0},       // vfmadd231ps
		{"66 0f 3a 41 c1 31", PRECISION_FP64, WIDTH_128, 3, UNITS_NONE, 1, 0},     // dppd
		{"c4 e3 75 40 c2 ff", PRECISION_FP32, WIDTH_256, 14, UNITS_NONE, 2, 0},    // vdpps
		{"dc 00", PRECISION_FP80, WIDTH_SCALAR, 1, UNITS_NONE, 1, 8},              // faddl (%rax)
		{"62 f1 f5 48 58 50 01", PRECISION_FP64, WIDTH_512, 8, UNITS_NONE, 8, 64}, // vaddpd 64(%rax)
		{"62 f1 ed 58 58 d9", PRECISION_FP64, WIDTH_512, 8, UNITS_NONE, 8, 0},     // vaddpd {ru-sae}
		{"62 f1 74 59 58 10", PRECISION_FP32, WIDTH_512, 1, UNITS_OPMASK, 16,
		 4}, // vaddps {1to16}{%k1}
		{"62 f1 ef 8a 58 d9", PRECISION_FP64, WIDTH_SCALAR, 1, UNITS_OPMASK, 1, 0}, // vaddsd {%k2}{z}
		{"62 f5 6c 48 59 d9", PRECISION_FP16, WIDTH_512, 32, UNITS_NONE, 32, 0},    // vmulph
		{"62 f6 6e 48 56 d9", PRECISION_FP16, WIDTH_512, 128, UNITS_NONE, 16, 0},   // vfmaddcph
		{"62 f2 6e 48 52 d9", PRECISION_BF16, WIDTH_512, 64, UNITS_NONE, 16, 0},    // vdpbf16ps
		{"c4 e2 72 5c da", PRECISION_BF16, WIDTH_TILE, 4, UNITS_TILE_PRODUCT, 1, 0}, // tdpbf16ps
		{"c4 e2 f5 92 1c d0", 0, 0, 0, UNITS_VECTOR_MASK, 4, 8},  // vgatherdpd, ymm
		{"c4 e2 75 93 1c 90", 0, 0, 0, UNITS_VECTOR_MASK, 4, 4},  // vgatherqps, ymm
		{"62 f2 fd 49 a3 5c d0 01", 0, 0, 0, UNITS_OPMASK, 8, 8}, // vscatterqpd
		{"62 f1 7f a9 6f 08", 0, 0, 0, UNITS_OPMASK, 32, 1},      // vmovdqu8 {%k1}{z}
		{"f3 48 a5", 0, 0, 0, UNITS_REPEAT, 0, 8},                // rep movsq
		{"66 0f 1f 04 00", 0, 0, 0, UNITS_NONE, 0, 0},            // nopw (%rax,%rax)
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct shape shape = shape_of(cases[i].hex);
		assert_int_equal(shape.flops, cases[i].flops);
		assert_int_equal(shape.flop_kind / OPERATION_COUNT,
				 cases[i].precision * WIDTH_COUNT + cases[i].width);
		assert_int_equal(shape.units, cases[i].units);
		assert_int_equal(shape.lanes, cases[i].lanes);
		assert_int_equal(shape.access_count ? shape.accesses[0].bytes : 0, cases[i].bytes);
	}
}

static void only_whole_registers_have_linear_arithmetic(void **state)
{
	(void)state;
	static const struct {
		const char *hex;
		enum arithmetic arithmetic;
		int source;
	} cases[] = {
		{"48 89 d8", ARITHMETIC_MOVE, RBX},                  // mov %rbx, %rax
		{"48 8b 04 24", ARITHMETIC_MOVE, NO_REGISTER},       // mov (%rsp), %rax
		{"4c 01 c8", ARITHMETIC_ADD, R9},                    // add %r9, %rax
		{"48 ff c0", ARITHMETIC_ADD, NO_REGISTER},           // inc %rax
		{"48 83 e8 80", ARITHMETIC_SUBTRACT, NO_REGISTER},   // sub $-128, %rax
		{"48 ff c8", ARITHMETIC_SUBTRACT, NO_REGISTER},      // dec %rax
		{"48 c1 e0 03", ARITHMETIC_SHIFT_LEFT, NO_REGISTER}, // shl $3, %rax
		{"48 8d 04 cb", ARITHMETIC_LEA, NO_REGISTER},        // lea (%rbx,%rcx,8), %rax
		{"48 d3 e0", ARITHMETIC_OTHER, NO_REGISTER},         // shl %cl, %rax
		{"83 c0 01", ARITHMETIC_OTHER, NO_REGISTER},         // add $1, %eax
		{"48 01 03", ARITHMETIC_OTHER, NO_REGISTER},         // add %rax, (%rbx)
		{"48 83 d0 01", ARITHMETIC_OTHER, NO_REGISTER},      // adc $1, %rax
		{"48 8c d8", ARITHMETIC_OTHER, NO_REGISTER},         // mov %ds, %rax
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct shape shape = shape_of(cases[i].hex);
		assert_int_equal(shape.arithmetic, cases[i].arithmetic);
		assert_int_equal(shape.source_register, cases[i].source);
	}
	struct address_form form = shape_of("48 8d 04 cb").lea_form;
	assert_true(form.base == RBX && form.index == RCX && form.scale == 8);
}

static void flushes_name_one_line_and_neither_load_nor_store(void **state)
{
	(void)state;
	static const struct {
		const char *hex;
		enum access_kind kind;
	} cases[] = {
		{"0f ae 38", ACCESS_FLUSH},         // clflush (%rax)
		{"66 0f ae 38", ACCESS_FLUSH},      // clflushopt (%rax)
		{"66 0f ae 30", ACCESS_WRITE_BACK}, // clwb (%rax)
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct shape shape = shape_of(cases[i].hex);
		assert_int_equal(shape.access_count, 1);
		assert_int_equal(shape.accesses[0].kinds, cases[i].kind);
		assert_int_equal(shape.accesses[0].bytes, 1);
	}
	assert_int_equal(shape_of("0f 1c 00").access_count, 0); // cldemote (%rax)
}

static void a_register_is_replaced_only_if_its_old_value_is_lost(void **state)
{
	(void)state;
	static const struct {
		const char *hex;
		unsigned replaced;
	} cases[] = {
		{"48 8b 03", REGISTER_BIT(RAX)},    // mov (%rbx), %rax
		{"41 89 d9", REGISTER_BIT(R9)},     // mov %ebx, %r9d
		{"0f b6 c3", REGISTER_BIT(RAX)},    // movzbl %bl, %eax
		{"48 8d 0c 18", REGISTER_BIT(RCX)}, // lea (%rax,%rbx), %rcx
		{"66 8b 03", 0},                    // mov (%rbx), %ax
		{"48 8b 00", 0},                    // mov (%rax), %rax
		{"67 8b 04 03", 0},                 // mov (%ebx,%eax), %eax
		{"0f b6 c4", 0},                    // movzbl %ah, %eax
		{"48 63 c0", 0},                    // movslq %eax, %rax
		{"48 0f 44 c3", 0},                 // cmove %rbx, %rax
		{"48 89 03", 0},                    // mov %rax, (%rbx)
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_int_equal(shape_of(cases[i].hex).registers_replaced, cases[i].replaced);
}

static void fill_with_likely_instruction(uint8_t bytes[16], unsigned *seed)
{
	static const uint8_t starts[] = {0x0f, 0x48, 0x4d, 0x62, 0x66, 0xc4, 0xc5, 0xf2, 0xf3, 0x8f};
	for (int i = 0; i < 16; i++)
		bytes[i] = (uint8_t)(rand_r(seed) >> 8);
	if (rand_r(seed) % 4)
		bytes[0] = starts[rand_r(seed) % ARRAY_LENGTH(starts)];
	if (bytes[0] == 0x62 || bytes[0] == 0xc4)
		bytes[1] = (bytes[1] & 0xe0) | (1 + rand_r(seed) % 3);
}

// The translator remembers shapes by their fixed bytes, so no later byte may matter.
static void a_shape_depends_only_on_its_fixed_bytes(void **state)
{
	(void)state;
	unsigned seed = 1;
	int decoded = 0;
	for (int attempt = 0; attempt < 300000; attempt++) {
		uint8_t bytes[16];
		static struct shape first, second;
		fill_with_likely_instruction(bytes, &seed);
		if (shape_decode(&first, bytes, sizeof(bytes)) != DECODE_OK)
			continue;
		for (size_t i = first.fixed_bytes; i < sizeof(bytes); i++)
			bytes[i] = (uint8_t)(rand_r(&seed) >> 8);
		assert_int_equal(shape_decode(&second, bytes, sizeof(bytes)), DECODE_OK);
		assert_memory_equal(&first, &second, offsetof(struct shape, accesses));
		assert_true(first.units != UNITS_OPMASK ||
			    (first.lanes && !(first.lanes & (first.lanes - 1))));
		decoded++;
	}
	assert_true(decoded > 50000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_floating_point_mnemonic_is_ruled_or_excused),
		cmocka_unit_test(instructions_have_their_documented_worth),
		cmocka_unit_test(only_whole_registers_have_linear_arithmetic),
		cmocka_unit_test(flushes_name_one_line_and_neither_load_nor_store),
		cmocka_unit_test(a_register_is_replaced_only_if_its_old_value_is_lost),
		cmocka_unit_test(a_shape_depends_only_on_its_fixed_bytes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

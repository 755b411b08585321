// The arithmetic kernels for AArch64: scalar, NEON and SVE. This file is compiled with every extension that
// they use, so it must hold no other code that could come to need one.
#ifdef __aarch64__

#include <sys/auxv.h>

#include "machine/arithmetic_template.h"
#include "machine/sve.h"
#include "util/util.h"

static bool always(void)
{
	return true;
}

static bool has_fp16(void)
{
	return getauxval(AT_HWCAP) & HWCAP_ASIMDHP;
}

static bool has_bf16(void)
{
	return getauxval(AT_HWCAP2) & HWCAP2_BF16;
}

// SVE of 128 bits runs on NEON's units, so NEON's roofs serve it.
static bool has_sve256(void)
{
	return sve_bits() == 256;
}

static bool has_sve512(void)
{
	return sve_bits() == 512;
}

static bool has_sve256_bf16(void)
{
	return has_sve256() && (getauxval(AT_HWCAP2) & HWCAP2_SVEBF16);
}

static bool has_dot_products(void)
{
	return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
}

static bool has_i8mm(void)
{
	return getauxval(AT_HWCAP2) & HWCAP2_I8MM;
}

static bool has_sve256_i8mm(void)
{
	return has_sve256() && (getauxval(AT_HWCAP2) & HWCAP2_SVEI8MM);
}

static bool has_sve512_i8mm(void)
{
	return has_sve512() && (getauxval(AT_HWCAP2) & HWCAP2_SVEI8MM);
}

// clang-format off
#define NEXT_ITERATION "subs %[iterations], %[iterations], 1\nb.ne 1b\n"
#define CLOBBERED "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14", \
	"v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", \
	"v30", "v31", "p0"

// Register 31 holds the ones, and 30 is spare.
#define HALF_1 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14
#define HALF_2 15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
#define ALL HALF_1,HALF_2
#define DIVIDENDS HALF_1

// A register of a vector file, as in v3.2d. The \() ends the name of the assembler's variable.
#define ACCUMULATOR(file, type) #file "\\r\\()." type
#define ONES(file, type) #file "31." type
#define VECTOR_OPERANDS(file, type) ACCUMULATOR(file, type) ", " ACCUMULATOR(file, type) ", " ONES(file, type)

#define NEON_BEGIN(type, file) FOR_EACH("ld1r {v\\r\\().2d}, [%[ones]]", ALL,31)
#define NEON_END ""
#define NEON_ADD(type, file) "fadd " VECTOR_OPERANDS(file, type)
#define NEON_MUL(type, file) "fmul " VECTOR_OPERANDS(file, type)
#define NEON_DIV(type, file) "fdiv " VECTOR_OPERANDS(file, type)
#define NEON_FMA(type, file) "fmla " ACCUMULATOR(file, type) ", " ONES(file, type) ", " ONES(file, type)
#define NEON_SIDE_ADD(type, file) "fadd " #file "30." type ", " ACCUMULATOR(file, type) ", " ONES(file, type)
#define NEON_DOT(type, file) "bfdot " ACCUMULATOR(file, "4s") ", " ONES(file, type) ", " ONES(file, type)

#define SCALAR_BEGIN NEON_BEGIN
#define SCALAR_END ""
#define SCALAR_ADD(type, file) "fadd " type "\\r, " type "\\r, " type "31"
#define SCALAR_MUL(type, file) "fmul " type "\\r, " type "\\r, " type "31"
#define SCALAR_DIV(type, file) "fdiv " type "\\r, " type "\\r, " type "31"
#define SCALAR_SIDE_ADD(type, file) "fadd " type "30, " type "\\r, " type "31"
#define SCALAR_FMA(type, file) "fmadd " type "\\r, " type "31, " type "31, " type "\\r"

#define SVE_BEGIN(type, file) "ptrue p0.b\n" FOR_EACH("ld1rd {z\\r\\().d}, p0/z, [%[ones]]", ALL,31)
#define SVE_END ""
#define SVE_ADD NEON_ADD
#define SVE_SIDE_ADD NEON_SIDE_ADD
#define SVE_MUL NEON_MUL
#define SVE_DIV(type, file) "fdiv " ACCUMULATOR(file, type) ", p0/m, " ACCUMULATOR(file, type) ", " ONES(file, type)
#define SVE_FMA(type, file) "fmla " ACCUMULATOR(file, type) ", p0/m, " ONES(file, type) ", " ONES(file, type)
#define SVE_DOT(type, file) "bfdot " ACCUMULATOR(file, "s") ", " ONES(file, type) ", " ONES(file, type)

#define KERNELS(BOTH, DOT) \
	BOTH(fp64_scalar, PRECISION_FP64, WIDTH_SCALAR, always,          SCALAR, "d",  v) \
	BOTH(fp32_scalar, PRECISION_FP32, WIDTH_SCALAR, always,          SCALAR, "s",  v) \
	BOTH(fp16_scalar, PRECISION_FP16, WIDTH_SCALAR, has_fp16,        SCALAR, "h",  v) \
	BOTH(fp64_128,    PRECISION_FP64, WIDTH_128,    always,          NEON,   "2d", v) \
	BOTH(fp32_128,    PRECISION_FP32, WIDTH_128,    always,          NEON,   "4s", v) \
	BOTH(fp16_128,    PRECISION_FP16, WIDTH_128,    has_fp16,        NEON,   "8h", v) \
	DOT (bf16_128,    PRECISION_BF16, WIDTH_128,    has_bf16,        NEON,   "8h", v) \
	BOTH(fp64_256,    PRECISION_FP64, WIDTH_256,    has_sve256,      SVE,    "d",  z) \
	BOTH(fp32_256,    PRECISION_FP32, WIDTH_256,    has_sve256,      SVE,    "s",  z) \
	BOTH(fp16_256,    PRECISION_FP16, WIDTH_256,    has_sve256,      SVE,    "h",  z) \
	DOT (bf16_256,    PRECISION_BF16, WIDTH_256,    has_sve256_bf16, SVE,    "h",  z) \
	BOTH(fp64_512,    PRECISION_FP64, WIDTH_512,    has_sve512,      SVE,    "d",  z) \
	BOTH(fp32_512,    PRECISION_FP32, WIDTH_512,    has_sve512,      SVE,    "s",  z) \
	BOTH(fp16_512,    PRECISION_FP16, WIDTH_512,    has_sve512,      SVE,    "h",  z)

#define DEFINE_BOTH(...) DEFINE_UNFUSED(__VA_ARGS__) DEFINE_FUSED(__VA_ARGS__)
#define LIST_BOTH(...) LIST_UNFUSED(__VA_ARGS__) LIST_FUSED(__VA_ARGS__)

KERNELS(DEFINE_BOTH, DEFINE_DOT)

const struct arithmetic_kernel arithmetic_kernels[] = {KERNELS(LIST_BOTH, LIST_DOT)};

#define INTEGER_ADD(type, file) "add " VECTOR_OPERANDS(file, type)
#define PRODUCTS(name, sum, type, file) name " " ACCUMULATOR(file, sum) ", " ONES(file, type) ", " ONES(file, type)
#define NEON_MLA(type, file) PRODUCTS("mla", type, type, file)
#define SVE_MLA(type, file) "mla " ACCUMULATOR(file, type) ", p0/m, " ONES(file, type) ", " ONES(file, type)

#define OF_ELEMENT(KERNEL, name, element, width, supported, ISA, file, type, lanes) \
	ALONE(KERNEL, name, element, width, supported, ISA, file, INTEGER_ADD(type, file), lanes) \
	WITH_ADDS(KERNEL, name##_mla, element, width, supported, ISA, file, \
		  ISA##_MLA(type, file), 2 * (lanes), INTEGER_ADD(type, file), lanes)

// For 128 bits, sdot does 16 multiply-adds of bytes and smmla does 32.
#define INTEGERS(KERNEL, bits, supported, has_dot, has_matrices, ISA, file, b, h, s, d) \
	OF_ELEMENT(KERNEL, int8_##bits,  ELEMENT_INT8,  WIDTH_##bits, supported, ISA, file, b, 16) \
	OF_ELEMENT(KERNEL, int16_##bits, ELEMENT_INT16, WIDTH_##bits, supported, ISA, file, h, 8) \
	OF_ELEMENT(KERNEL, int32_##bits, ELEMENT_INT32, WIDTH_##bits, supported, ISA, file, s, 4) \
	ALONE(KERNEL, int64_##bits,     ELEMENT_INT64, WIDTH_##bits, supported,    ISA, file, INTEGER_ADD(d, file), 2) \
	ALONE(KERNEL, int8_dot_##bits,  ELEMENT_INT8,  WIDTH_##bits, has_dot,      ISA, file, PRODUCTS("sdot", s, b, file), 32) \
	ALONE(KERNEL, int8_mmla_##bits, ELEMENT_INT8,  WIDTH_##bits, has_matrices, ISA, file, PRODUCTS("smmla", s, b, file), 64)

#define SVE_INTEGERS(KERNEL, bits) \
	INTEGERS(KERNEL, bits, has_sve##bits, has_sve##bits, has_sve##bits##_i8mm, SVE, z, "b", "h", "s", "d") \
	ALONE(KERNEL, int16_dot_##bits, ELEMENT_INT16, WIDTH_##bits, has_sve##bits, SVE, z, PRODUCTS("sdot", "d", "h", z), 16)

#define INTEGER_KERNELS(KERNEL) \
	INTEGERS(KERNEL, 128, always, has_dot_products, has_i8mm, NEON, v, "16b", "8h", "4s", "2d") \
	SVE_INTEGERS(KERNEL, 256) \
	SVE_INTEGERS(KERNEL, 512)

INTEGER_KERNELS(DEFINE_INTEGER)

const struct integer_kernel integer_kernels[] = {INTEGER_KERNELS(LIST_INTEGER)};
// clang-format on
const size_t arithmetic_kernel_count = ARRAY_LENGTH(arithmetic_kernels);
const size_t integer_kernel_count = ARRAY_LENGTH(integer_kernels);

#endif

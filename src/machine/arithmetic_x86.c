// The arithmetic kernels for x86-64: x87, SSE2, AVX, AVX-512 and AMX.
#ifdef __x86_64__

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/arithmetic_template.h"
#include "machine/features_x86.h"
#include "util/util.h"

struct cpuid {
	unsigned eax, ebx, ecx, edx;
};

// For the features that __builtin_cpu_supports() of older compilers does not know.
static struct cpuid extended_features(unsigned subleaf)
{
	struct cpuid id = {0};
	__get_cpuid_count(7, subleaf, &id.eax, &id.ebx, &id.ecx, &id.edx);
	return id;
}

enum {
	ECX0_AVX512_VNNI = 1 << 11,
	EDX0_AMX_BF16 = 1 << 22,
	EDX0_AVX512_FP16 = 1 << 23,
	EDX0_AMX_INT8 = 1 << 25
};
enum { EAX1_AVX_VNNI = 1 << 4, EAX1_AVX512_BF16 = 1 << 5 };

static bool has_ssse3(void)
{
	return __builtin_cpu_supports("ssse3");
}

static bool has_avx512bw(void)
{
	return __builtin_cpu_supports("avx512bw");
}

static bool has_avx512_vnni(void)
{
	return __builtin_cpu_supports("avx512vl") && (extended_features(0).ecx & ECX0_AVX512_VNNI);
}

// The same instructions in another encoding, so a CPU with both needs to run only one.
static bool has_only_avx_vnni(void)
{
	return has_avx2() && (extended_features(1).eax & EAX1_AVX_VNNI) && !has_avx512_vnni();
}

static bool has_fp16(void)
{
	return __builtin_cpu_supports("avx512vl") && (extended_features(0).edx & EDX0_AVX512_FP16);
}

static bool has_bf16(void)
{
	return __builtin_cpu_supports("avx512vl") && (extended_features(1).eax & EAX1_AVX512_BF16);
}

// Linux gives the tile registers only to a process that asks. An exec takes the permission back.
static bool may_use_tiles(unsigned feature)
{
	enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
	return has_avx512() && (extended_features(0).edx & feature) &&
	       syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
}

static bool has_amx(void)
{
	return may_use_tiles(EDX0_AMX_BF16);
}

static bool has_amx_int8(void)
{
	return may_use_tiles(EDX0_AMX_INT8);
}

// clang-format off
#define NEXT_ITERATION "dec %[iterations]\njnz 1b\n"
#define CLOBBERED "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
	"xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)"

// Register 15 holds the ones, and 14 is spare. More chains than these make the rates lower and less steady.
#define HALF_1 0,1,2,3,4,5
#define HALF_2 6,7,8,9,10,11
#define ALL HALF_1,HALF_2
#define DIVIDENDS HALF_1

#define SSE_BEGIN(type, size) "movq (%[ones]), %%xmm15\npunpcklqdq %%xmm15, %%xmm15\n" FOR_EACH("movaps %%xmm15, %%xmm\\r", ALL)
#define SSE_END ""
#define SSE_ADD(type, size) "add" type " %%xmm15, %%xmm\\r"
#define SSE_MUL(type, size) "mul" type " %%xmm15, %%xmm\\r"
#define SSE_DIV(type, size) "div" type " %%xmm15, %%xmm\\r"

#define BROADCAST_xmm "vmovddup (%[ones]), %%xmm\\r"
#define BROADCAST_ymm "vbroadcastsd (%[ones]), %%ymm\\r"
#define BROADCAST_zmm "vbroadcastsd (%[ones]), %%zmm\\r"
#define AVX_OPERANDS(size) " %%" #size "15, %%" #size "\\r, %%" #size "\\r"
#define AVX_BEGIN(type, size) FOR_EACH(BROADCAST_##size, ALL,15)
#define AVX_END "vzeroupper"
#define AVX_ADD(type, size) "vadd" type AVX_OPERANDS(size)
#define AVX_MUL(type, size) "vmul" type AVX_OPERANDS(size)
#define AVX_DIV(type, size) "vdiv" type AVX_OPERANDS(size)
#define AVX_FMA(type, size) "vfmadd231" type " %%" #size "15, %%" #size "15, %%" #size "\\r"
#define AVX_SIDE_ADD(type, size) "vadd" type " %%" #size "\\r, %%" #size "15, %%" #size "14"
#define AVX_DOT(type, size) "vdpbf16ps %%" #size "15, %%" #size "15, %%" #size "\\r"

#define KERNELS(UNFUSED, FUSED, DOT) \
	UNFUSED(fp64_scalar, PRECISION_FP64, WIDTH_SCALAR, always,     SSE, "sd", xmm) \
	FUSED  (fp64_scalar, PRECISION_FP64, WIDTH_SCALAR, has_fma,    AVX, "sd", xmm) \
	UNFUSED(fp32_scalar, PRECISION_FP32, WIDTH_SCALAR, always,     SSE, "ss", xmm) \
	FUSED  (fp32_scalar, PRECISION_FP32, WIDTH_SCALAR, has_fma,    AVX, "ss", xmm) \
	UNFUSED(fp16_scalar, PRECISION_FP16, WIDTH_SCALAR, has_fp16,   AVX, "sh", xmm) \
	FUSED  (fp16_scalar, PRECISION_FP16, WIDTH_SCALAR, has_fp16,   AVX, "sh", xmm) \
	UNFUSED(fp64_128,    PRECISION_FP64, WIDTH_128,    always,     SSE, "pd", xmm) \
	FUSED  (fp64_128,    PRECISION_FP64, WIDTH_128,    has_fma,    AVX, "pd", xmm) \
	UNFUSED(fp32_128,    PRECISION_FP32, WIDTH_128,    always,     SSE, "ps", xmm) \
	FUSED  (fp32_128,    PRECISION_FP32, WIDTH_128,    has_fma,    AVX, "ps", xmm) \
	UNFUSED(fp16_128,    PRECISION_FP16, WIDTH_128,    has_fp16,   AVX, "ph", xmm) \
	FUSED  (fp16_128,    PRECISION_FP16, WIDTH_128,    has_fp16,   AVX, "ph", xmm) \
	DOT    (bf16_128,    PRECISION_BF16, WIDTH_128,    has_bf16,   AVX, "",   xmm) \
	UNFUSED(fp64_256,    PRECISION_FP64, WIDTH_256,    has_avx,    AVX, "pd", ymm) \
	FUSED  (fp64_256,    PRECISION_FP64, WIDTH_256,    has_fma,    AVX, "pd", ymm) \
	UNFUSED(fp32_256,    PRECISION_FP32, WIDTH_256,    has_avx,    AVX, "ps", ymm) \
	FUSED  (fp32_256,    PRECISION_FP32, WIDTH_256,    has_fma,    AVX, "ps", ymm) \
	UNFUSED(fp16_256,    PRECISION_FP16, WIDTH_256,    has_fp16,   AVX, "ph", ymm) \
	FUSED  (fp16_256,    PRECISION_FP16, WIDTH_256,    has_fp16,   AVX, "ph", ymm) \
	DOT    (bf16_256,    PRECISION_BF16, WIDTH_256,    has_bf16,   AVX, "",   ymm) \
	UNFUSED(fp64_512,    PRECISION_FP64, WIDTH_512,    has_avx512, AVX, "pd", zmm) \
	FUSED  (fp64_512,    PRECISION_FP64, WIDTH_512,    has_avx512, AVX, "pd", zmm) \
	UNFUSED(fp32_512,    PRECISION_FP32, WIDTH_512,    has_avx512, AVX, "ps", zmm) \
	FUSED  (fp32_512,    PRECISION_FP32, WIDTH_512,    has_avx512, AVX, "ps", zmm) \
	UNFUSED(fp16_512,    PRECISION_FP16, WIDTH_512,    has_fp16,   AVX, "ph", zmm) \
	FUSED  (fp16_512,    PRECISION_FP16, WIDTH_512,    has_fp16,   AVX, "ph", zmm) \
	DOT    (bf16_512,    PRECISION_BF16, WIDTH_512,    has_bf16,   AVX, "",   zmm)

KERNELS(DEFINE_UNFUSED, DEFINE_FUSED, DEFINE_DOT)

#define SSE_INTEGER(name, size) name " %%xmm15, %%xmm\\r"
#define AVX_INTEGER(name, size) "v" name AVX_OPERANDS(size)
#define VNNI(prefix, name, size) prefix name " %%" #size "15, %%" #size "15, %%" #size "\\r"

#define PLAIN_INTEGERS(KERNEL, bits, supported, has_byte_products, ISA, size) \
	ALONE(KERNEL, int8_##bits,  ELEMENT_INT8,  WIDTH_##bits, supported, ISA, size, ISA##_INTEGER("paddb", size), 16) \
	ALONE(KERNEL, int16_##bits, ELEMENT_INT16, WIDTH_##bits, supported, ISA, size, ISA##_INTEGER("paddw", size), 8) \
	ALONE(KERNEL, int32_##bits, ELEMENT_INT32, WIDTH_##bits, supported, ISA, size, ISA##_INTEGER("paddd", size), 4) \
	ALONE(KERNEL, int64_##bits, ELEMENT_INT64, WIDTH_##bits, supported, ISA, size, ISA##_INTEGER("paddq", size), 2) \
	WITH_ADDS(KERNEL, int8_madd_##bits, ELEMENT_INT8, WIDTH_##bits, has_byte_products, ISA, size, \
		  ISA##_INTEGER("pmaddubsw", size), 24, ISA##_INTEGER("paddb", size), 16) \
	WITH_ADDS(KERNEL, int16_madd_##bits, ELEMENT_INT16, WIDTH_##bits, supported, ISA, size, \
		  ISA##_INTEGER("pmaddwd", size), 12, ISA##_INTEGER("paddw", size), 8)

// A dot product takes up to five cycles, so beside adds it runs on every accumulator too.
#define VNNI_INTEGERS(KERNEL, encoding, bits, supported, prefix, size) \
	DOTS(KERNEL, int8_##encoding##_##bits, ELEMENT_INT8, WIDTH_##bits, supported, size, \
	     VNNI(prefix, "vpdpbusd", size), 32, SPARE_ADD("vpaddb", size), 16) \
	DOTS(KERNEL, int16_##encoding##_##bits, ELEMENT_INT16, WIDTH_##bits, supported, size, \
	     VNNI(prefix, "vpdpwssd", size), 16, SPARE_ADD("vpaddw", size), 8)
#define SPARE_ADD(name, size) name " %%" #size "15, %%" #size "15, %%" #size "14"
#define DOTS(KERNEL, name, element, width, supported, size, dot, ops, add, add_ops) \
	ALONE(KERNEL, name, element, width, supported, AVX, size, dot, ops) \
	ALONE(KERNEL, name##_add, element, width, supported, AVX, size, dot "\n" add, (ops) + (add_ops))

#define INTEGER_KERNELS(KERNEL) \
	PLAIN_INTEGERS(KERNEL, 128, always,       has_ssse3,    SSE, xmm) \
	PLAIN_INTEGERS(KERNEL, 256, has_avx2,     has_avx2,     AVX, ymm) \
	PLAIN_INTEGERS(KERNEL, 512, has_avx512bw, has_avx512bw, AVX, zmm) \
	VNNI_INTEGERS(KERNEL, vex,  128, has_only_avx_vnni, "%{vex%} ", xmm) \
	VNNI_INTEGERS(KERNEL, vex,  256, has_only_avx_vnni, "%{vex%} ", ymm) \
	VNNI_INTEGERS(KERNEL, evex, 128, has_avx512_vnni,   "",         xmm) \
	VNNI_INTEGERS(KERNEL, evex, 256, has_avx512_vnni,   "",         ymm) \
	VNNI_INTEGERS(KERNEL, evex, 512, has_avx512_vnni,   "",         zmm)

INTEGER_KERNELS(DEFINE_INTEGER)

// x87 has a stack of eight registers, with the ones on top.
#define X87_ALL 1,2,3,4,5,6,7
#define X87(operation, ...) FOR_EACH(operation " %%st, %%st(\\r)", __VA_ARGS__)
#define DEFINE_X87(name, body) \
	DEFINE_KERNEL(name, PRECISION_FP80, FOR_EACH("fld1", 0,X87_ALL), body, FOR_EACH("fstp %%st(0)", 0,X87_ALL))

DEFINE_X87(fp80_add, X87("fadd", X87_ALL))
DEFINE_X87(fp80_mul, X87("fmul", X87_ALL))
DEFINE_X87(fp80_div, X87("fdiv", X87_ALL))
DEFINE_X87(fp80_mul_add, X87("fmul", 1,2,3) X87("fadd", 4,5,6,7))

// Tiles 6 and 7 are the sources. Configuring the tiles fills them with zeros.
#define TILES 0,1,2,3,4,5
DEFINE_KERNEL(multiply_tiles, PRECISION_BF16, "", FOR_EACH("tdpbf16ps %%tmm7, %%tmm6, %%tmm\\r", TILES), "")
DEFINE_KERNEL(multiply_int8_tiles, PRECISION_BF16, "", FOR_EACH("tdpbssd %%tmm7, %%tmm6, %%tmm\\r", TILES), "")
// clang-format on

enum { TILE_ROWS = 16, TILE_ROW_BYTES = 64, TILE_FLOPS = 2 * TILE_ROWS * TILE_ROWS * TILE_ROW_BYTES / 2 };

enum { TILE_INT8_OPS = 2 * TILE_ROWS * TILE_ROWS * TILE_ROW_BYTES };

static inline __attribute__((always_inline)) void configure_tiles(void)
{
	static const struct {
		uint8_t palette, start_row, reserved[14];
		uint16_t row_bytes[16];
		uint8_t rows[16];
	} shape = {.palette = 1, .row_bytes = {[0 ... 7] = TILE_ROW_BYTES}, .rows = {[0 ... 7] = TILE_ROWS}};

	__asm__ volatile("ldtilecfg %0" : : "m"(shape));
}

static void bf16_tile(size_t iterations)
{
	configure_tiles();
	multiply_tiles(iterations);
	__asm__ volatile("tilerelease");
}

static void int8_tile(size_t iterations)
{
	configure_tiles();
	multiply_int8_tiles(iterations);
	__asm__ volatile("tilerelease");
}

// clang-format off
const struct arithmetic_kernel arithmetic_kernels[] = {
	ENTRY(fp80_add, PRECISION_FP80, WIDTH_SCALAR, MIX_ADD, always, COUNT(X87_ALL))
	ENTRY(fp80_mul, PRECISION_FP80, WIDTH_SCALAR, MIX_MUL, always, COUNT(X87_ALL))
	ENTRY(fp80_div, PRECISION_FP80, WIDTH_SCALAR, MIX_DIV, always, COUNT(X87_ALL))
	ENTRY(fp80_mul_add, PRECISION_FP80, WIDTH_SCALAR, MIX_MUL_ADD, always, COUNT(X87_ALL))
	KERNELS(LIST_UNFUSED, LIST_FUSED, LIST_DOT)
	{PRECISION_BF16, WIDTH_TILE, MIX_FMA, REPEATS * COUNT(TILES) * TILE_FLOPS, has_amx, bf16_tile},
};

const struct integer_kernel integer_kernels[] = {
	INTEGER_KERNELS(LIST_INTEGER)
	{ELEMENT_INT8, WIDTH_TILE, REPEATS * COUNT(TILES) * TILE_INT8_OPS, has_amx_int8, int8_tile},
};
// clang-format on
const size_t arithmetic_kernel_count = ARRAY_LENGTH(arithmetic_kernels);
const size_t integer_kernel_count = ARRAY_LENGTH(integer_kernels);

#endif

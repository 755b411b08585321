// Each class of instructions has two kernels. In the chain, each instruction needs the result of the one
// before, which gives the latency. In the burst they are independent, which gives the gap.
#ifdef __x86_64__

#include <stdint.h>

#include "machine/features_x86.h"
#include "machine/probe_template.h"
#include "machine/probes.h"
#include "util/util.h"

// What the kernels find at %rdi. Each member is one line, but for the scratch space.
struct operands {
	_Alignas(64) double start_64[8], factor_64[8];
	float start_32[16], factor_32[16];
	uint64_t indices[8]; // each holds its own index
	void *self[8];       // the first holds its own address
	char scratch[1024];
};

// clang-format off
#define START_64 "0"
#define FACTOR_64 "64"
#define START_32 "128"
#define FACTOR_32 "192"
#define INDICES "256"
#define SELF "320"
#define SCRATCH "384"

// An iteration has this many instructions of its class, which hides the loop and fits every cache of decoded
// instructions.
#define ITERATION 96
#define CHAIN(text) TIMES(ITERATION, text)
#define CHAIN_OF_PAIRS(text) TIMES(48, text)
#define GENERAL_REGISTERS "8,9,10,11,12,13,14,15"
#define BURST(text) TIMES(12, EACH(GENERAL_REGISTERS, text))
#define BURST_OF_PAIRS(text) TIMES(6, EACH(GENERAL_REGISTERS, text))

// The constants come from memory, since some cores work out sums of known constants while they rename.
#define GENERAL_BEGIN "mov " INDICES "+8(%%rdi), %%rdx\nmov " INDICES "+16(%%rdi), %%rcx\nmov " SELF "(%%rdi), %%rax\n"

// The quotient is or-ed back into the dividend, which that leaves as it was.
#define DIVIDE_BEGIN(dividend, divisor) "movabs $" dividend ", %%rsi\nmov %%rsi, %%rax\nmov $" divisor ", %%ecx\n"
#define DIVIDE "xor %%edx, %%edx\ndiv %%rcx\n"
#define DIVIDE_CHAIN CHAIN(DIVIDE "or %%rsi, %%rax")
#define DIVIDE_BURST CHAIN("mov %%rsi, %%rax\n" DIVIDE)

#define X87_BEGIN TIMES(7, "fldl " START_64 "(%%rdi)") "fldl " FACTOR_64 "(%%rdi)\n"
#define X87_END TIMES(8, "fstp %%st(0)")
#define X87_BURST(op) TIMES(16, EACH("1,2,3,4,5,6", op " %%st, %%st(\\r)"))

// KERNELS(name, class, supported, begin, chain, burst, end)
#define GENERAL_CLASSES(KERNELS) \
	KERNELS(integer, OP_INTEGER, always, GENERAL_BEGIN, CHAIN("add %%rdx, %%r8"), \
		BURST_OF_PAIRS("add %%rdx, %%r\\r\ncmp %%rdx, %%rcx"), "") \
	KERNELS(move, OP_MOVE, always, GENERAL_BEGIN, CHAIN_OF_PAIRS("mov %%rdx, %%r8\nmov %%r8, %%rdx"), \
		BURST("mov %%rdx, %%r\\r"), "") \
	KERNELS(address, OP_ADDRESS, always, GENERAL_BEGIN, CHAIN("lea (%%rdx,%%r8,4), %%r8"), \
		BURST("lea (%%rdx,%%rcx,4), %%r\\r"), "") \
	KERNELS(shift, OP_SHIFT, always, GENERAL_BEGIN, CHAIN("shl $3, %%r8"), BURST("shl $3, %%r\\r"), "") \
	KERNELS(multiply, OP_MULTIPLY, always, GENERAL_BEGIN, CHAIN("imul %%rdx, %%r8"), \
		BURST("imul $77, %%rdx, %%r\\r"), "") \
	KERNELS(divide_short, OP_DIVIDE_SHORT, always, DIVIDE_BEGIN("1001", "997"), DIVIDE_CHAIN, DIVIDE_BURST, "") \
	KERNELS(divide_long, OP_DIVIDE_LONG, always, DIVIDE_BEGIN("0x7fffffffffffffff", "131"), DIVIDE_CHAIN, \
		DIVIDE_BURST, "") \
	KERNELS(atomic, OP_ATOMIC, always, GENERAL_BEGIN, CHAIN("lock add %%rdx, " SCRATCH "(%%rdi)"), \
		BURST("lock add %%rdx, " SCRATCH "+64*\\r(%%rdi)"), "") \
	KERNELS(x87, OP_X87, always, X87_BEGIN, CHAIN("fadd %%st, %%st(1)"), X87_BURST("fadd"), X87_END) \
	KERNELS(x87_divide, OP_X87_DIVIDE, always, X87_BEGIN, CHAIN("fdiv %%st, %%st(1)"), X87_BURST("fdiv"), X87_END) \
	KERNELS(transfer, OP_TRANSFER, always, GENERAL_BEGIN, CHAIN_OF_PAIRS("movq %%rdx, %%xmm0\nmovq %%xmm0, %%rdx"), \
		BURST_OF_PAIRS("movq %%rdx, %%xmm\\r\nmovq %%xmm0, %%r\\r"), "") \
	KERNELS(mask, OP_MASK, has_avx512, "", CHAIN("kandw %%k7, %%k1, %%k1"), \
		TIMES(24, EACH("1,2,3,4", "kandw %%k7, %%k6, %%k\\r")), "") \
	KERNELS(load, OP_LOAD, always, GENERAL_BEGIN, CHAIN("mov (%%rax), %%rax"), \
		BURST("mov 8*\\r(%%rdi), %%r\\r"), "") \
	KERNELS(store, OP_STORE, always, GENERAL_BEGIN, \
		CHAIN("mov %%rdx, " SCRATCH "(%%rdi)\nmov " SCRATCH "(%%rdi), %%rdx"), \
		BURST("mov %%rdx, " SCRATCH "+8*\\r(%%rdi)"), "")

// Branches that are close together can be slower than those of real code, so these few stand apart. The
// calls must not write into the red zone.
#define FEW 8
#define CALL_BEGIN "lea -128(%%rsp), %%rsp\njmp 3f\n.p2align 6\n2: ret\n3:"
#define CALL_END "lea 128(%%rsp), %%rsp"

// KERNEL(name, class, instructions an iteration, begin, burst, end)
#define CLASSES_WITHOUT_RESULTS(KERNEL) \
	KERNEL(branch, OP_BRANCH, ITERATION, GENERAL_BEGIN, CHAIN("cmp %%rdx, %%rcx\nje 2f"), "2:") \
	KERNEL(taken_branch, OP_TAKEN_BRANCH, 1, "", "", "") \
	KERNEL(call, OP_CALL, FEW, CALL_BEGIN, TIMES(FEW, "call 2b\n.p2align 4"), CALL_END) \
	KERNEL(indirect_jump, OP_INDIRECT_JUMP, FEW, "", TIMES(FEW, "lea 2f(%%rip), %%rax\njmp *%%rax\n.p2align 6\n2:"), "") \
	KERNEL(fence, OP_FENCE, FEW, "", TIMES(FEW, "mfence"), "") \
	KERNEL(string, OP_STRING, FEW, "mov %%rdi, %%r8", \
	       TIMES(FEW, "mov %%r8, %%rsi\nlea " SCRATCH "(%%r8), %%rdi\nmov $64, %%ecx\nrep movsb"), "")

// An encoding is SSE or VEX, and `size` is the letter of its registers. ENCODING_OP computes `to` from `from`
// and `with`; in SSE `to` stands in for `from`, so a burst is twelve chains.
#define REGISTER(size, number) "%%" size "mm" number
#define SSE_PREFIX ""
#define SSE_OP(op, size, with, from, to) op " " REGISTER(size, with) ", " REGISTER(size, to) "\n"
#define SSE_END ""
#define VEX_PREFIX "v"
#define VEX_OP(op, size, with, from, to) "v" op " " REGISTER(size, with) ", " REGISTER(size, from) ", " REGISTER(size, to) "\n"
#define VEX_END "vzeroupper"
#define UNARY(E, op, size, from, to) E##_PREFIX op " " REGISTER(size, from) ", " REGISTER(size, to) "\n"
#define LOAD(E, size, address, to) E##_PREFIX "movups " address ", " REGISTER(size, to) "\n"
#define STORE(E, size, from, address) E##_PREFIX "movups " REGISTER(size, from) ", " address "\n"

// Registers 0 to 11 take results. 13 holds zeros, 14 the start and 15 the factor.
#define RESULTS "0,1,2,3,4,5,6,7,8,9,10,11"
#define VECTOR_BURST(text) TIMES(8, EACH(RESULTS, text))
#define VECTOR_BEGIN(E, size, bits) \
	EACH(RESULTS ",14", LOAD(E, size, START_##bits "(%%rdi)", "\\r")) LOAD(E, size, FACTOR_##bits "(%%rdi)", "15") \
	E##_OP("xorps", "x", "13", "13", "13") "mov " SELF "(%%rdi), %%rax\n"
#define LINK(E, op, size) E##_OP(op, size, "15", "0", "0")
#define APART(E, op, size, to) E##_OP(op, size, "15", "14", to)

// KERNELS(name, class, width, supported, begin, chain, burst, end)
#define VECTOR_CLASS(KERNELS, name, class, width, supported, E, size, bits, chain, burst) \
	KERNELS(name##_##E##_##width, class, width, supported, VECTOR_BEGIN(E, size, bits), chain, burst, E##_END)
#define BINARY_CLASS(KERNELS, name, class, width, supported, E, size, bits, op) \
	VECTOR_CLASS(KERNELS, name, class, width, supported, E, size, bits, CHAIN(LINK(E, op, size)), \
		     VECTOR_BURST(APART(E, op, size, "\\r")))
#define UNARY_CLASS(KERNELS, name, class, width, supported, E, size, bits, op) \
	VECTOR_CLASS(KERNELS, name, class, width, supported, E, size, bits, CHAIN(UNARY(E, op, size, "0", "0")), \
		     VECTOR_BURST(UNARY(E, op, size, "14", "\\r")))
#define SCALAR_ROOT_CLASS(KERNELS, name, class, supported, E, bits, op) \
	VECTOR_CLASS(KERNELS, name, class, WIDTH_SCALAR, supported, E, "x", bits, CHAIN(E##_OP(op, "x", "0", "0", "0")), \
		     VECTOR_BURST(E##_OP(op, "x", "14", "14", "\\r")))

// `kind` is "s" for scalars and "p" for packed numbers.
#define ARITHMETIC_CLASSES(KERNELS, width, supported, E, size, kind) \
	BINARY_CLASS(KERNELS, add, OP_FP_ADD, width, supported, E, size, 64, "add" kind "d") \
	BINARY_CLASS(KERNELS, multiply, OP_FP_MULTIPLY, width, supported, E, size, 64, "mul" kind "d") \
	VECTOR_CLASS(KERNELS, mix, OP_FP_MIX, width, supported, E, size, 64, \
		     CHAIN_OF_PAIRS(LINK(E, "add" kind "d", size) LINK(E, "mul" kind "d", size)), \
		     TIMES(8, EACH("0,1,2,3,4,5", APART(E, "add" kind "d", size, "\\r")) \
			      EACH("6,7,8,9,10,11", APART(E, "mul" kind "d", size, "\\r")))) \
	BINARY_CLASS(KERNELS, divide_32, OP_DIVIDE_32, width, supported, E, size, 32, "div" kind "s") \
	BINARY_CLASS(KERNELS, divide_64, OP_DIVIDE_64, width, supported, E, size, 64, "div" kind "d")

#define SCALAR_CLASSES(KERNELS, supported, E) \
	ARITHMETIC_CLASSES(KERNELS, WIDTH_SCALAR, supported, E, "x", "s") \
	SCALAR_ROOT_CLASS(KERNELS, sqrt_32, OP_SQRT_32, supported, E, 32, "sqrtss") \
	SCALAR_ROOT_CLASS(KERNELS, sqrt_64, OP_SQRT_64, supported, E, 64, "sqrtsd")

#define PACKED_CLASSES(KERNELS, width, supported, with_integers, E, size, bytes) \
	ARITHMETIC_CLASSES(KERNELS, width, supported, E, size, "p") \
	UNARY_CLASS(KERNELS, sqrt_32, OP_SQRT_32, width, supported, E, size, 32, "sqrtps") \
	UNARY_CLASS(KERNELS, sqrt_64, OP_SQRT_64, width, supported, E, size, 64, "sqrtpd") \
	UNARY_CLASS(KERNELS, convert, OP_CONVERT, width, supported, E, size, 32, "cvtdq2ps") \
	BINARY_CLASS(KERNELS, vector, OP_VECTOR, width, with_integers, E, size, 32, "paddd") \
	BINARY_CLASS(KERNELS, vector_multiply, OP_VECTOR_MULTIPLY, width, with_integers, E, size, 32, "pmuludq") \
	BINARY_CLASS(KERNELS, shuffle, OP_SHUFFLE, width, supported, E, size, 32, "shufps $0x1b,") \
	VECTOR_CLASS(KERNELS, vector_mix, OP_VECTOR_MIX, width, supported, E, size, 64, \
		     TIMES(32, E##_OP("xorpd", size, "13", "0", "0") LINK(E, "addpd", size) LINK(E, "mulpd", size)), \
		     TIMES(8, EACH("0,1,2,3", E##_OP("xorpd", size, "13", "14", "\\r")) \
			      EACH("4,5,6,7", APART(E, "addpd", size, "\\r")) \
			      EACH("8,9,10,11", APART(E, "mulpd", size, "\\r")))) \
	VECTOR_CLASS(KERNELS, load, OP_LOAD, width, supported, E, size, 64, \
		     CHAIN(LOAD(E, size, "(%%rax)", "0") E##_PREFIX "movq %%xmm0, %%rax"), \
		     VECTOR_BURST(LOAD(E, size, SCRATCH "+" bytes "*\\r(%%rdi)", "\\r"))) \
	VECTOR_CLASS(KERNELS, store, OP_STORE, width, supported, E, size, 64, \
		     CHAIN(STORE(E, size, "0", SCRATCH "(%%rdi)") LOAD(E, size, SCRATCH "(%%rdi)", "0")), \
		     VECTOR_BURST(STORE(E, size, "14", SCRATCH "+" bytes "*\\r(%%rdi)")))

#define FMA_CLASS(KERNELS, width, supported, size, kind) \
	VECTOR_CLASS(KERNELS, fma, OP_FP_FMA, width, supported, VEX, size, 64, \
		     CHAIN(APART(VEX, "fmadd231" kind "d", size, "0")), \
		     VECTOR_BURST(APART(VEX, "fmadd231" kind "d", size, "\\r")))

// A gather uses up its mask, and merges into its target, which compilers therefore clear first.
#define AVX2_GATHER(size, from, to) \
	VEX_OP("pcmpeqd", size, "13", "13", "12") VEX_OP("pxor", "x", to, to, to) \
	"vpgatherqq " REGISTER(size, "12") ", " INDICES "(%%rdi," REGISTER(size, from) ",8), " REGISTER(size, to) "\n"
#define FULL_MASK "kxnorw %%k0, %%k0, %%k1\n"
#define AVX512_GATHER(size, from, to) \
	FULL_MASK VEX_OP("pxor", "x", to, to, to) \
	"vpgatherqq " INDICES "(%%rdi," REGISTER(size, from) ",8), " REGISTER(size, to) "%{%%k1%}\n"
#define INDICES_BEGIN(size) LOAD(VEX, size, INDICES "(%%rdi)", "14")
#define GATHER_CLASS(KERNELS, width, supported, size, GATHER) \
	KERNELS(gather_##width, OP_GATHER, width, supported, INDICES_BEGIN(size), \
		CHAIN_OF_PAIRS(GATHER(size, "14", "0") GATHER(size, "0", "14")), VECTOR_BURST(GATHER(size, "14", "\\r")), VEX_END)

#define SSE_CLASSES(KERNELS) \
	SCALAR_CLASSES(KERNELS, lacks_avx, SSE) \
	PACKED_CLASSES(KERNELS, WIDTH_128, lacks_avx, lacks_avx, SSE, "x", "16") \
	UNARY_CLASS(KERNELS, permute, OP_PERMUTE, WIDTH_128, always, SSE, "x", 32, "pshufd $0x1b,")

#define VEX_CLASSES(KERNELS) \
	SCALAR_CLASSES(KERNELS, has_avx, VEX) \
	PACKED_CLASSES(KERNELS, WIDTH_128, has_avx, has_avx, VEX, "x", "16") \
	PACKED_CLASSES(KERNELS, WIDTH_256, has_avx, has_avx2, VEX, "y", "32") \
	PACKED_CLASSES(KERNELS, WIDTH_512, has_avx512vl, has_avx512vl, VEX, "z", "64") \
	FMA_CLASS(KERNELS, WIDTH_SCALAR, has_fma, "x", "s") \
	FMA_CLASS(KERNELS, WIDTH_128, has_fma, "x", "p") \
	FMA_CLASS(KERNELS, WIDTH_256, has_fma, "y", "p") \
	FMA_CLASS(KERNELS, WIDTH_512, has_avx512vl, "z", "p") \
	UNARY_CLASS(KERNELS, permute, OP_PERMUTE, WIDTH_256, has_avx2, VEX, "y", 64, "permpd $0x1b,") \
	BINARY_CLASS(KERNELS, permute, OP_PERMUTE, WIDTH_512, has_avx512vl, VEX, "z", 64, "permpd") \
	GATHER_CLASS(KERNELS, WIDTH_128, has_avx2, "x", AVX2_GATHER) \
	GATHER_CLASS(KERNELS, WIDTH_256, has_avx2, "y", AVX2_GATHER) \
	GATHER_CLASS(KERNELS, WIDTH_512, has_avx512vl, "z", AVX512_GATHER)

#define SCATTERS(KERNEL) KERNEL(WIDTH_128, "x") KERNEL(WIDTH_256, "y") KERNEL(WIDTH_512, "z")

#define DEFINE_VECTOR(name, class, width, supported, begin, chain, burst, end) \
	PROBE_KERNEL(name##_chain, begin, chain, end) PROBE_KERNEL(name##_burst, begin, burst, end)
#define LIST_VECTOR(name, class, width, supported, ...) {class, width, ITERATION, supported, name##_chain, name##_burst},
#define DEFINE_GENERAL(name, class, ...) DEFINE_VECTOR(name, class, WIDTH_SCALAR, __VA_ARGS__)
#define LIST_GENERAL(name, class, ...) LIST_VECTOR(name, class, WIDTH_SCALAR, __VA_ARGS__)
#define DEFINE_BURST(name, class, count, begin, burst, end) PROBE_KERNEL(name##_burst, begin, burst, end)
#define LIST_BURST(name, class, count, ...) {class, WIDTH_SCALAR, count, always, NULL, name##_burst},
#define DEFINE_SCATTER(width, size) \
	PROBE_KERNEL(scatter_##width, INDICES_BEGIN(size), \
		     TIMES(FEW, FULL_MASK "vpscatterqq " REGISTER(size, "14") ", " SCRATCH "(%%rdi," REGISTER(size, "14") ",8)%{%%k1%}"), VEX_END)
#define LIST_SCATTER(width, size) {OP_SCATTER, width, FEW, has_avx512vl, NULL, scatter_##width},

static bool lacks_avx(void)
{
	return !has_avx();
}

// Every CPU that has this also has the logic on floating-point vectors, which the first AVX-512 lacked.
static bool has_avx512vl(void)
{
	return __builtin_cpu_supports("avx512vl");
}

GENERAL_CLASSES(DEFINE_GENERAL)
CLASSES_WITHOUT_RESULTS(DEFINE_BURST)
SSE_CLASSES(DEFINE_VECTOR)
VEX_CLASSES(DEFINE_VECTOR)
SCATTERS(DEFINE_SCATTER)

// Eight instructions that spread over so many kinds of port that only the issue width limits them.
#define ISSUE_ITERATION 257 // with the loop's own
PROBE_KERNEL(issue_burst, GENERAL_BEGIN,
	     TIMES(4, EACH(GENERAL_REGISTERS, "add %%rdx, %%r\\r\nmov %%rdx, %%rax\nnop\nxorps %%xmm0, %%xmm\\r\n"
					      "add %%rdx, %%rcx\nmov %%rdx, %%rax\nnop\nmov (%%rdi), %%rsi")), "")

static const struct class_kernels {
	enum op_class class;
	enum width width;
	int count; // of instructions in an iteration
	bool (*supported)(void);
	timed_kernel *chain, *burst;
} classes[] = {
	GENERAL_CLASSES(LIST_GENERAL)
	CLASSES_WITHOUT_RESULTS(LIST_BURST)
	SSE_CLASSES(LIST_VECTOR)
	VEX_CLASSES(LIST_VECTOR)
	SCATTERS(LIST_SCATTER)
};
// clang-format on

// Dividers are quicker on round numbers, so these have full mantissas. The factor is so near to 1 that no
// chain leaves the normal range, and a chain of roots settles just below 1, where every bit is set.
static void fill_operands(struct operands *operands)
{
	const double start = 0.7071, factor = 1.0000123;
	*operands = (struct operands){.self = {operands->self}};
	for (size_t i = 0; i < ARRAY_LENGTH(operands->start_64); i++) {
		operands->start_64[i] = start;
		operands->factor_64[i] = factor;
		operands->indices[i] = i;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(operands->start_32); i++) {
		operands->start_32[i] = (float)start;
		operands->factor_32[i] = (float)factor;
	}
}

// A core holds wide vectors back for up to a millisecond, while its power supply catches up.
static void warm_up(timed_kernel *kernel, struct operands *operands)
{
	for (double end = monotonic_seconds() + 1e-3; monotonic_seconds() < end;)
		kernel(ITERATION, operands);
}

static void measure_width(enum width width, struct operands *operands, struct core *core)
{
	bool is_warm = width < WIDTH_256;
	for (const struct class_kernels *row = classes; row < classes + ARRAY_LENGTH(classes); row++) {
		if (row->width != width || !row->supported())
			continue;
		if (!is_warm)
			warm_up(row->burst, operands);
		is_warm = true;
		struct op_cost *cost = &core->ops[row->class][width];
		cost->gap = stopwatch_cycles(row->burst, operands) / row->count;
		cost->latency = row->chain ? stopwatch_cycles(row->chain, operands) / row->count : cost->gap;
	}
}

// Some chains need a second instruction to turn a result into the next operand.
static void subtract_links(struct core *core)
{
	core->ops[OP_DIVIDE_SHORT][WIDTH_SCALAR].latency -= core->ops[OP_INTEGER][WIDTH_SCALAR].latency;
	core->ops[OP_DIVIDE_LONG][WIDTH_SCALAR].latency -= core->ops[OP_INTEGER][WIDTH_SCALAR].latency;
	for (enum width width = WIDTH_128; width < WIDTH_TILE; width++)
		core->ops[OP_LOAD][width].latency -= core->ops[OP_TRANSFER][WIDTH_SCALAR].latency;
}

void probe_instructions(struct core *core)
{
	struct operands operands;
	fill_operands(&operands);
	core->issue_width = ISSUE_ITERATION / stopwatch_cycles(issue_burst, &operands);
	for (enum width width = WIDTH_SCALAR; width < WIDTH_TILE; width++)
		measure_width(width, &operands, core);
	subtract_links(core);
}

#endif

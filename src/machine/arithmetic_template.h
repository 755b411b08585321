// The arithmetic kernels, written once for every instruction set. They are assembly because a roof is
// about exact instructions, which a compiler may fuse, widen or drop.
//
// An instruction set, ISA, is a family of macros that yield text for the assembler:
//   ISA_BEGIN, ISA_END                      fill the registers with ones; clean up
//   ISA_ADD, ISA_MUL, ISA_FMA, ISA_DIV      one instruction on accumulator number \r
//   ISA_SIDE_ADD                            an add that reads that accumulator and writes a spare register
// Each takes the letters that name the number type and the register size. The file that includes this one
// defines NEXT_ITERATION, CLOBBERED, and lists of accumulators: ALL, its parts HALF_1 and HALF_2, and
// DIVIDENDS. Accumulators are independent, so that no instruction waits for a result.
#pragma once

#include <stdint.h>

#include "machine/kernels.h"

#define TEXT(...) #__VA_ARGS__
#define COUNT(...) ((int)(sizeof((char[]){__VA_ARGS__})))
#define FOR_EACH(instruction, ...) ".irp r," TEXT(__VA_ARGS__) "\n" instruction "\n.endr\n"

// A long iteration hides the cost of the loop.
#define REPEATS 4
#define REPEATED(body) body body body body

// The number 1 in every lane of a 64-bit word.
static const uint64_t ones_of[PRECISION_COUNT] = {
	[PRECISION_FP64] = 0x3ff0000000000000,
	[PRECISION_FP32] = 0x3f8000003f800000,
	[PRECISION_FP16] = 0x3c003c003c003c00,
	[PRECISION_BF16] = 0x3f803f803f803f80,
};

// clang-format off
#define DEFINE_KERNEL(name, precision, begin, body, end) \
	static void name(size_t iterations) \
	{ \
		__asm__ volatile(begin "\n.p2align 6\n1:\n" REPEATED(body) NEXT_ITERATION end \
				 : [iterations] "+&r"(iterations) \
				 : [ones] "r"(&ones_of[precision]) \
				 : "cc", "memory", CLOBBERED); \
	}

#define DEFINE_MIX(name, precision, ISA, type, size, body) \
	DEFINE_KERNEL(name, precision, ISA##_BEGIN(type, size), body, ISA##_END)

#define DEFINE_UNFUSED(name, precision, width, supported, ISA, type, size) \
	DEFINE_MIX(name##_add, precision, ISA, type, size, FOR_EACH(ISA##_ADD(type, size), ALL)) \
	DEFINE_MIX(name##_mul, precision, ISA, type, size, FOR_EACH(ISA##_MUL(type, size), ALL)) \
	DEFINE_MIX(name##_div, precision, ISA, type, size, FOR_EACH(ISA##_DIV(type, size), DIVIDENDS)) \
	DEFINE_MIX(name##_mul_add, precision, ISA, type, size, \
		   FOR_EACH(ISA##_MUL(type, size), HALF_1) FOR_EACH(ISA##_ADD(type, size), HALF_2))

// Some cores have ports that add but cannot multiply, so FMAs are also tried with one add, and half an add,
// each.
#define DEFINE_FUSED(name, precision, width, supported, ISA, type, size) \
	DEFINE_MIX(name##_fma, precision, ISA, type, size, FOR_EACH(ISA##_FMA(type, size), ALL)) \
	DEFINE_MIX(name##_fma_add, precision, ISA, type, size, \
		   FOR_EACH(ISA##_FMA(type, size) "\n" ISA##_SIDE_ADD(type, size), ALL)) \
	DEFINE_MIX(name##_fma_fma_add, precision, ISA, type, size, \
		   FOR_EACH(ISA##_FMA(type, size) "\n" ISA##_SIDE_ADD(type, size), HALF_1) \
		   FOR_EACH(ISA##_FMA(type, size), HALF_2))

#define ENTRY(function, precision, width, mix, supported, flops_per_lane) \
	{precision, width, mix, REPEATS * LANES(precision, width) * (flops_per_lane), supported, function},

// These are in order of rising power draw, since a core raises its power limit only gradually.
#define LIST_UNFUSED(name, precision, width, supported, ISA, type, size) \
	ENTRY(name##_div, precision, width, MIX_DIV, supported, COUNT(DIVIDENDS)) \
	ENTRY(name##_add, precision, width, MIX_ADD, supported, COUNT(ALL)) \
	ENTRY(name##_mul, precision, width, MIX_MUL, supported, COUNT(ALL)) \
	ENTRY(name##_mul_add, precision, width, MIX_MUL_ADD, supported, COUNT(ALL))

#define LIST_FUSED(name, precision, width, supported, ISA, type, size) \
	ENTRY(name##_fma, precision, width, MIX_FMA, supported, 2 * COUNT(ALL)) \
	ENTRY(name##_fma_fma_add, precision, width, MIX_FMA_ADD, supported, 2 * COUNT(ALL) + COUNT(HALF_1)) \
	ENTRY(name##_fma_add, precision, width, MIX_FMA_ADD, supported, 3 * COUNT(ALL))

// For bf16, which has only dot products: a multiply and an add for each lane of a source.
#define DEFINE_DOT(name, precision, width, supported, ISA, type, size) \
	DEFINE_MIX(name##_dot, precision, ISA, type, size, FOR_EACH(ISA##_DOT(type, size), ALL))

#define LIST_DOT(name, precision, width, supported, ISA, type, size) \
	ENTRY(name##_dot, precision, width, MIX_FMA, supported, 2 * COUNT(ALL))

// An integer kernel runs `first` on half of the accumulators and `second` on the rest. Each comes with its
// operations for 128 bits. The registers may hold any bits, since no integer is slower than another.
#define DEFINE_INTEGER(name, element, width, supported, ISA, size, first, first_ops, second, second_ops) \
	DEFINE_MIX(name, PRECISION_FP32, ISA, "", size, FOR_EACH(first, HALF_1) FOR_EACH(second, HALF_2))

#define LIST_INTEGER(name, element, width, supported, ISA, size, first, first_ops, second, second_ops) \
	{element, width, REPEATS * (1 << ((width) - WIDTH_128)) * \
			 ((first_ops) * COUNT(HALF_1) + (second_ops) * COUNT(HALF_2)), supported, name},

// One instruction throughout.
#define ALONE(KERNEL, name, element, width, supported, ISA, size, instruction, ops) \
	KERNEL(name, element, width, supported, ISA, size, instruction, ops, instruction, ops)

// A multiply-add alone, and with adds for the ports that it leaves free.
#define WITH_ADDS(KERNEL, name, element, width, supported, ISA, size, instruction, ops, add, add_ops) \
	ALONE(KERNEL, name, element, width, supported, ISA, size, instruction, ops) \
	KERNEL(name##_add, element, width, supported, ISA, size, instruction, ops, add, add_ops)
// clang-format on

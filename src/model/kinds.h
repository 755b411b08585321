// The kinds of arithmetic and the memory levels that counts and roofs share. Freestanding: the
// instrumenting runtime includes it too.
#pragma once

enum precision {
	PRECISION_FP64,
	PRECISION_FP32,
	PRECISION_FP16,
	PRECISION_BF16,
	PRECISION_FP80,
	PRECISION_COUNT
};

// WIDTH_TILE is AMX.
enum width { WIDTH_SCALAR, WIDTH_128, WIDTH_256, WIDTH_512, WIDTH_TILE, WIDTH_COUNT };

// ADD includes subtract, min and max; MUL, reciprocal estimates; FMA, dot products; DIV, square roots.
enum operation { OPERATION_ADD, OPERATION_MUL, OPERATION_FMA, OPERATION_DIV, OPERATION_COUNT };

// The size of the integers that a vector instruction reads.
enum element { ELEMENT_INT8, ELEMENT_INT16, ELEMENT_INT32, ELEMENT_INT64, ELEMENT_COUNT };

enum level { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_DRAM, LEVEL_COUNT };

// The width at which fp32 has as many lanes as fp64 has at this one. None does for 128 bits.
static inline enum width width_of_as_many_floats(enum width width)
{
	return width == WIDTH_SCALAR ? width : width - 1;
}

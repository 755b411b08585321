// All that the translator needs to know about an instruction, apart from the values of its displacement
// and immediates. Instructions that differ only in those share one shape.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "runtime/x86/cpu.h"

// The arithmetic flags in two groups, since `inc` spares the carry.
enum { FLAGS_CARRY = 1, FLAGS_OTHER = 2, FLAGS_ALL = 3 };

// These go on from enum flow.
enum {
	FLOW_TRANSACTION = FIRST_ARCH_FLOW,
	FLOW_TILE_CONFIG,
	FLOW_CPUID, // only under --isa
	FLOW_USES_GS,
};

// Some instructions do an amount of work that is known only as they run. It is counted in units.
enum work_units {
	UNITS_NONE,
	UNITS_REPEAT,       // rep movs, stos, lods: rcx elements
	UNITS_REPEAT_UNTIL, // repe and repne: up to rcx elements
	UNITS_OPMASK,       // the lanes that are set in k`unit_register`
	UNITS_VECTOR_MASK,  // the lanes whose sign is set in xmm or ymm`unit_register`
	UNITS_TILE_BYTES,   // the bytes of tmm`unit_register`
	UNITS_TILE_PRODUCT, // the multiply-adds of a product; `unit_register` is 8 x destination + left
			    // source
};

enum access_kind {
	ACCESS_LOAD = 1,
	ACCESS_STORE = 2,
	ACCESS_NONTEMPORAL = 4,
	ACCESS_PREFETCH = 8,
	ACCESS_FLUSH = 16,      // clflush and clflushopt
	ACCESS_WRITE_BACK = 32, // clwb
};

// What an instruction does to all 64 bits of `register_operand`, where that keeps an address linear. The
// source is `source_register`, or else the memory operand, or else the constant.
enum arithmetic {
	ARITHMETIC_OTHER,
	ARITHMETIC_MOVE,
	ARITHMETIC_ADD,
	ARITHMETIC_SUBTRACT,
	ARITHMETIC_SHIFT_LEFT,
	ARITHMETIC_LEA, // of `lea_form`
};

// A result whose value decides how long the instruction takes.
enum result_kind {
	RESULT_OTHER,
	RESULT_QUOTIENT, // in %rax
	RESULT_SSE,      // of floating-point arithmetic, in xmm`result_register`
	RESULT_AVX,      // likewise, in the VEX or EVEX encoding
};

struct address_form {
	uint8_t base, index, scale; // a vector register's number for a gather's index
	bool in_tls, is_32_bit;
};

struct memory_access {
	struct address_form form;
	uint8_t kinds;
	uint16_t bytes;
	bool is_explicit; // only then does the displacement apply
	bool is_per_unit;
};

struct shape {
	uint8_t length;
	uint8_t fixed_bytes; // the leading bytes that decide the shape
	uint8_t flow;
	uint8_t modrm_offset, displacement_offset, displacement_bytes, displacement_scale;
	uint8_t immediate_offset, immediate_bytes;
	uint8_t flags_read, flags_overwritten;
	uint8_t register_operand; // the first operand, if that is a general register
	uint8_t arithmetic, source_register;
	struct address_form lea_form;
	uint16_t registers_used, registers_written;
	uint16_t registers_replaced; // wholly, without being read; only by the commonest instructions

	bool is_rip_relative, extends_base, extends_index;
	bool is_pause, is_serializing;

	uint8_t flop_kind; // as in struct block_work, so these two serve integer operations too
	uint16_t flops;    // per unit, if there are units

	uint8_t result, result_register;

	uint8_t units, unit_register, lanes, lane_bytes;
	uint8_t index_bytes; // of a gather's or scatter's indices; otherwise 0

	uint8_t access_count;
	struct memory_access accesses[2];
};

enum { TILE_ROWS = 16, TILE_ROW_BYTES = 64 };

static inline bool shape_repeats(const struct shape *shape)
{
	return shape->units == UNITS_REPEAT || shape->units == UNITS_REPEAT_UNTIL;
}

// How many separate addresses each of its accesses has.
static inline int shape_addresses(const struct shape *shape)
{
	return shape->index_bytes ? shape->lanes : shape->units == UNITS_TILE_BYTES ? TILE_ROWS : 1;
}

enum decode_status shape_decode(struct shape *shape, const uint8_t *bytes, size_t available);

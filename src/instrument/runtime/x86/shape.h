// All that the translator needs to know about an instruction, apart from the values of its displacement
// and immediates. Instructions that differ only in those share one shape.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// In the order of their encodings.
enum reg { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, REGISTER_COUNT };
enum { NO_REGISTER = REGISTER_COUNT };
#define REGISTER_BIT(reg) (1u << (reg))

// The arithmetic flags in two groups, since `inc` spares the carry.
enum { FLAGS_CARRY = 1, FLAGS_OTHER = 2, FLAGS_ALL = 3 };

enum flow {
	FLOW_NEXT,
	FLOW_TRAP, // goes on to the next instruction, if at all, by way of a signal
	FLOW_JUMP,
	FLOW_BRANCH,
	FLOW_LOOP, // loop and jrcxz, which have no long form
	FLOW_CALL,
	FLOW_INDIRECT_JUMP,
	FLOW_INDIRECT_CALL,
	FLOW_RETURN,
	FLOW_SYSCALL,
	FLOW_TRANSACTION,
	FLOW_TILE_CONFIG,
	FLOW_CPUID, // only under --isa
	FLOW_REGION_MARK,
	FLOW_USES_GS,
	FLOW_UNSUPPORTED,
};

// Some instructions do an amount of work that is known only as they run. It is counted in units.
enum units {
	UNITS_NONE,
	UNITS_REPEAT,       // rep movs, stos, lods: rcx elements
	UNITS_REPEAT_UNTIL, // repe and repne: up to rcx elements
	UNITS_OPMASK,       // the lanes that are set in k`unit_register`
	UNITS_VECTOR_MASK,  // the lanes whose sign is set in xmm or ymm`unit_register`
	UNITS_TILE_BYTES,   // the bytes of tmm`unit_register`
	UNITS_TILE_PRODUCT, // the multiply-adds of a product; `unit_register` is 8 x destination + left
			    // source
};

enum access_kind { ACCESS_LOAD = 1, ACCESS_STORE = 2, ACCESS_NONTEMPORAL = 4, ACCESS_PREFETCH = 8 };

struct address_form {
	uint8_t base, index, scale; // a vector register's number for a gather's index
	bool in_tls, is_32_bit;
};

struct access {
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
	uint8_t register_operand; // an indirect branch's target, or where a RIP-relative lea puts its result
	int8_t step_sign;         // of an add or subtract of a constant to `register_operand`; otherwise 0
	uint16_t registers_used, registers_written;

	bool is_rip_relative, is_lea_64, extends_base, extends_index;
	bool is_pause, is_serializing;

	uint8_t flop_kind;
	uint16_t flops; // per unit, if there are units

	uint8_t units, unit_register, lanes, lane_bytes;
	uint8_t index_bytes; // of a gather's or scatter's indices; otherwise 0

	uint8_t access_count;
	struct access accesses[2];
};

// Every CPU refuses an invalid instruction; an unknown one may just be newer than Zydis.
enum decode_status { DECODE_OK, DECODE_TRUNCATED, DECODE_INVALID, DECODE_UNKNOWN };

enum decode_status shape_decode(struct shape *shape, const uint8_t *bytes, size_t available);

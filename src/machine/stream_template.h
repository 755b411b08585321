// The memory kernels, written once for every instruction set. The file that includes this one defines:
//   STREAM_SET, supported(), width()   the name of its struct stream_set, and two of its members
//   vector, VECTOR_BYTES               a register of doubles
//   broadcast(), add(), multiply()     its arithmetic
//   load(), store(), store_around()    aligned accesses; the last one bypasses the caches
//   IN_REGISTER                        the asm constraint for a vector
//   TARGET                             the attribute that lets a function use these instructions
#pragma once

#include "machine/kernels.h"
#include "util/util.h"

#define INLINE TARGET static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

// Each iteration of a loop takes this many vectors from each array.
enum { VECTORS = 8 };

// The compiler must produce this value and may assume nothing about it, so it drops no access.
INLINE vector opaque(vector value)
{
	__asm__ volatile("" : "+" IN_REGISTER(value));
	return value;
}

enum stream_pattern { READ, COPY, TRIAD, UPDATE, COPY_AROUND, FILL_AROUND };

// `zero` keeps the data as it is, so that no pass meets an overflow or a subnormal.
INLINE void access_one(enum stream_pattern pattern, char *a, size_t spacing, vector zero, vector one)
{
	const char *b = a + spacing, *c = b + spacing;
	switch (pattern) {
	case READ:
		opaque(load(a));
		break;
	case COPY:
		store(a, opaque(load(b)));
		break;
	case TRIAD:
		store(a, add(load(b), multiply(zero, load(c))));
		break;
	case UPDATE:
		store(a, opaque(load(a)));
		break;
	case COPY_AROUND:
		store_around(a, load(b));
		break;
	case FILL_AROUND:
		store_around(a, one);
		break;
	}
}

// Runs `copies` of a pattern side by side, each on `group` arrays of its own.
INLINE void walk(enum stream_pattern pattern, int group, int copies, struct arrays arrays, size_t passes)
{
	vector zero = opaque(broadcast(0)), one = broadcast(1);
	for (size_t pass = 0; pass < passes; pass++) {
		for (char *at = arrays.first; at < arrays.first + arrays.length;
		     at += VECTORS * VECTOR_BYTES) {
			UNROLLED
			for (int copy = 0; copy < copies; copy++) {
				char *a = at + copy * group * arrays.spacing;
				UNROLLED
				for (int i = 0; i < VECTORS; i++)
					access_one(pattern, a + i * VECTOR_BYTES, arrays.spacing, zero, one);
			}
		}
		__asm__ volatile("" : : : "memory");
	}
}

// clang-format off
#define STREAM_KERNELS(KERNEL) \
	/*     pattern      access              group loaded stored copies dram_only */ \
	KERNEL(READ,        ACCESS_READ,        1,    1,     0,     1,     false) \
	KERNEL(READ,        ACCESS_READ,        1,    1,     0,     2,     true) \
	KERNEL(READ,        ACCESS_READ,        1,    1,     0,     4,     false) \
	KERNEL(READ,        ACCESS_READ,        1,    1,     0,     8,     true) \
	KERNEL(COPY,        ACCESS_COPY,        2,    1,     1,     1,     false) \
	KERNEL(COPY,        ACCESS_COPY,        2,    1,     1,     2,     false) \
	KERNEL(COPY,        ACCESS_COPY,        2,    1,     1,     4,     true) \
	KERNEL(TRIAD,       ACCESS_TRIAD,       3,    2,     1,     1,     false) \
	KERNEL(TRIAD,       ACCESS_TRIAD,       3,    2,     1,     2,     true) \
	KERNEL(UPDATE,      ACCESS_UPDATE,      1,    1,     1,     1,     false) \
	KERNEL(UPDATE,      ACCESS_UPDATE,      1,    1,     1,     2,     false) \
	KERNEL(UPDATE,      ACCESS_UPDATE,      1,    1,     1,     4,     true) \
	KERNEL(COPY_AROUND, ACCESS_NONTEMPORAL, 2,    1,     1,     1,     true) \
	KERNEL(COPY_AROUND, ACCESS_NONTEMPORAL, 2,    1,     1,     2,     true) \
	KERNEL(FILL_AROUND, ACCESS_NONTEMPORAL, 1,    0,     1,     1,     true)

#define DEFINE_STREAM(pattern, access, group, loaded, stored, copies, dram_only) \
	TARGET static void walk_##pattern##_##copies(struct arrays arrays, size_t passes) \
	{ \
		walk(pattern, group, copies, arrays, passes); \
	}

#define LIST_STREAM(pattern, access, group, loaded, stored, copies, dram_only) \
	{access, (group) * (copies), (loaded) * (copies), (stored) * (copies), dram_only, walk_##pattern##_##copies},

STREAM_KERNELS(DEFINE_STREAM)

static const struct stream_kernel kernels[] = {STREAM_KERNELS(LIST_STREAM)};

// SVE vectors cannot be elements of an array, so each chain of multiplies has variables of its own.
#define EACH_CHAIN(STEP) STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)
#define LOAD_FACTORS(i) vector b##i = load(b + (i) * VECTOR_BYTES), c##i = opaque(load(c + (i) * VECTOR_BYTES));
#define MULTIPLY(i) b##i = multiply(b##i, c##i);
#define STORE_PRODUCT(i) store(a + (i) * VECTOR_BYTES, b##i);
// clang-format on

INLINE void prefetch_ahead(const char *at, enum prefetch prefetch)
{
	enum { LINE = 64, AHEAD = 1024, FOR_READING = 0, INTO_L2 = 2 };
	UNROLLED
	for (size_t line = 0; line < VECTORS * VECTOR_BYTES; line += LINE) {
		if (prefetch == PREFETCH_L1)
			__builtin_prefetch(at + AHEAD + line);
		else if (prefetch == PREFETCH_L2)
			__builtin_prefetch(at + AHEAD + line, FOR_READING, INTO_L2);
	}
}

INLINE void walk_products(struct arrays arrays, int multiplies, enum prefetch prefetch)
{
	for (char *a = arrays.first; a < arrays.first + arrays.length; a += VECTORS * VECTOR_BYTES) {
		const char *b = a + arrays.spacing, *c = b + arrays.spacing;
		prefetch_ahead(a, prefetch);
		prefetch_ahead(b, prefetch);
		prefetch_ahead(c, prefetch);
		EACH_CHAIN(LOAD_FACTORS)
		for (int i = 0; i < multiplies; i++) {
			EACH_CHAIN(MULTIPLY)
		}
		EACH_CHAIN(STORE_PRODUCT)
	}
}

// Each gets a loop of its own, with no test inside.
TARGET static void products(struct arrays arrays, int multiplies, enum prefetch prefetch)
{
	if (prefetch == PREFETCH_L1)
		walk_products(arrays, multiplies, PREFETCH_L1);
	else if (prefetch == PREFETCH_L2)
		walk_products(arrays, multiplies, PREFETCH_L2);
	else
		walk_products(arrays, multiplies, PREFETCH_NONE);
}

const struct stream_set STREAM_SET = {supported, width, kernels, ARRAY_LENGTH(kernels), products};

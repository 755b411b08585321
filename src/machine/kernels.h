// The microbenchmarks. Each declares the work that it does, and whether this CPU can run it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/roofs.h"

// Arithmetic in registers. Where several kernels serve one roof, the fastest sets it.
struct arithmetic_kernel {
	enum precision precision;
	enum width width;
	enum mix mix;
	int flops_per_iteration;
	bool (*supported)(void);
	void (*run)(size_t iterations); // at least 1
};

// All that this build has, narrow before wide, since wide vectors can leave the clock lowered.
extern const struct arithmetic_kernel arithmetic_kernels[];
extern const size_t arithmetic_kernel_count;

// Vector integer arithmetic in registers. The fastest kernel of each element and width sets the roof.
struct integer_kernel {
	enum element element;
	enum width width;
	int ops_per_iteration;
	bool (*supported)(void);
	void (*run)(size_t iterations); // at least 1
};

extern const struct integer_kernel integer_kernels[];
extern const size_t integer_kernel_count;

// Equally spaced arrays of doubles.
struct arrays {
	char *first;
	size_t spacing;
	size_t length; // bytes of each, a multiple of ARRAY_GRANULE
};

enum { CACHE_LINE = 64, ARRAY_GRANULE = 512 };

// Walks its arrays side by side. How many it takes to saturate a level differs from CPU to CPU.
struct stream_kernel {
	enum access access;
	int arrays, loaded, stored; // how many arrays in all, and how many of them it loads and stores
	bool dram_only;
	void (*run)(struct arrays arrays, size_t passes);
};

// Where a loop asks for its data ahead of time. Which is fastest differs with the CPU and the loop.
enum prefetch { PREFETCH_NONE, PREFETCH_L1, PREFETCH_L2, PREFETCH_COUNT };

// The memory kernels of one instruction set.
struct stream_set {
	bool (*supported)(void);
	enum width (*width)(void);
	const struct stream_kernel *kernels;
	size_t kernel_count;
	// A = B * C * ... * C on three arrays, with this many multiplies.
	void (*products)(struct arrays arrays, int multiplies, enum prefetch prefetch);
};

// All that this build has, narrow before wide, and then NULL.
extern const struct stream_set *const stream_sets[];

const struct stream_set *widest_stream_set(void);

// The traffic at `level` for each byte of one array's length.
struct traffic stream_traffic(const struct stream_kernel *kernel, enum level level);

// Runs a chain of dependent integer adds, which take a cycle each, and returns how many.
double run_clock_cycles(size_t iterations);

// Moves these bytes out of every cache.
void evict_from_caches(char *start, size_t size);
// The same for scattered lines, which are gone once await_evictions() returns.
void evict_line(char *line);
void await_evictions(void);

// How many numbers one instruction works on.
#define LANES(precision, width)                                                            \
	((width) == WIDTH_SCALAR ? 1                                                       \
				 : (64 << (width)) / ((precision) == PRECISION_FP64   ? 64 \
						      : (precision) == PRECISION_FP32 ? 32 \
										      : 16))

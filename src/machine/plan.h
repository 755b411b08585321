// What to run, where and for how long, to measure the roofs of one thread count. Planning runs nothing.
#pragma once

#include "machine/kernels.h"
#include "machine/topology.h"

enum benchmark_kind {
	BENCHMARK_CLOCK,      // counts cycles
	BENCHMARK_ARITHMETIC, // counts flops
	BENCHMARK_INTEGER,    // counts integer operations
	BENCHMARK_STREAM,     // counts bytes
	BENCHMARK_CAPACITY,   // counts the bytes of a read that may or may not fit the last cache
	BENCHMARK_PRODUCTS,   // counts the bytes of A = B * C * ... * C, which are those of a triad
};

// A visit to a benchmark warms up, and then takes SAMPLES_PER_VISIT samples on all threads at once.
enum { SAMPLES_PER_VISIT = 3 };

struct benchmark {
	enum benchmark_kind kind;
	enum level level;
	const struct arithmetic_kernel *arithmetic;
	const struct integer_kernel *integer;
	const struct stream_kernel *stream;
	size_t capacity;        // the working set of BENCHMARK_CAPACITY
	int multiplies;         // of BENCHMARK_PRODUCTS
	enum prefetch prefetch; // likewise
	double sample_seconds;
};

// The CPU that one thread is bound to, and the sizes of its data.
struct thread_slot {
	int cpu;
	size_t working_set[LEVEL_COUNT]; // 0 for a level that does not exist; the buffer's size for DRAM
	size_t last_cache_share;
};

struct benchmark_plan {
	struct thread_slot *slots;
	int threads, cores;
	bool cramped; // memory is too scarce to overflow the caches, so DRAM benchmarks must evict their data
	const struct stream_set *streams;
	struct benchmark *benchmarks;
	size_t benchmark_count;
};

// Places threads on the first CPUs of a placement, with buffers of at most `memory` bytes in all.
struct benchmark_plan plan_threads(const struct topology *placement, int threads, double memory);

void plan_add_roof_benchmarks(struct benchmark_plan *plan);
// For each number of multiplies, one benchmark with each kind of prefetch.
void plan_add_sweep_benchmarks(struct benchmark_plan *plan);
void plan_release(struct benchmark_plan *plan);

// Of all threads together.
double plan_working_set(const struct benchmark_plan *plan, enum level level);

// The bytes that one thread must move before a benchmark's caches are in their steady state.
size_t plan_warm_up_bytes(const struct benchmark *benchmark, const struct thread_slot *slot);

// A cautious estimate of the time to touch the buffers and visit each benchmark `rounds` times.
double plan_seconds(const struct benchmark_plan *plan, int rounds);

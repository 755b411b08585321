#include "machine/plan.h"

#include <math.h>
#include <stdlib.h>

#include "util/util.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

// Short samples often pass between two interruptions. DRAM needs longer ones to average out its refreshes
// and its bursts of write-backs.
static const double CORE_SAMPLE_SECONDS = 0.1e-3, CACHE_SAMPLE_SECONDS = 0.2e-3, DRAM_SAMPLE_SECONDS = 1.5e-3;

static size_t cache_share(const struct topology *placement, int threads, const struct logical_cpu *cpu,
			  enum cpu_resource part)
{
	return cpu->size[part] / topology_sharers(placement, threads, cpu, part);
}

// Each working set is large enough to miss in the level above, and well inside its own level, which a VM may
// have only a part of. A small L3 is a victim cache, whose room adds to that of L2.
static void size_for_caches(struct thread_slot *slot, size_t l1, size_t l2, size_t l3)
{
	slot->working_set[LEVEL_L1] = l1 * 3 / 4;
	slot->working_set[LEVEL_L2] = l1 ? (size_t)fmin(4.0 * l1, 0.5 * l2) : l2 / 2;
	slot->working_set[LEVEL_L3] = l2 && l3 ? (size_t)fmin(4.0 * l2, l2 + 0.5 * l3) : l3 / 2;
}

static void size_for_dram(struct benchmark_plan *plan, double memory)
{
	const double least_total = 256 * MIB, cache_multiple = 4, least_cache_multiple = 3;
	double cached = 0;
	for (int i = 0; i < plan->threads; i++)
		cached += plan->slots[i].last_cache_share;
	double wanted = fmax(least_total, cache_multiple * cached), total = fmin(wanted, memory);
	plan->cramped = total < wanted && (total < least_cache_multiple * cached || cached == 0);

	for (struct thread_slot *slot = plan->slots; slot < plan->slots + plan->threads; slot++) {
		size_t size = (size_t)fmax(64 * KIB, total / plan->threads) / (64 * KIB) * (64 * KIB);
		for (int level = 0; level < LEVEL_DRAM; level++)
			slot->working_set[level] = (size_t)fmin(slot->working_set[level], size);
		slot->working_set[LEVEL_DRAM] = size;
	}
}

struct benchmark_plan plan_threads(const struct topology *placement, int threads, double memory)
{
	struct benchmark_plan plan = {.slots = xcalloc(threads, sizeof(struct thread_slot)),
				      .threads = threads,
				      .cores = topology_instances(placement, threads, SHARED_CORE),
				      .streams = widest_stream_set()};
	for (int i = 0; i < threads; i++) {
		const struct logical_cpu *cpu = &placement->cpus[i];
		size_t l2 = cache_share(placement, threads, cpu, SHARED_L2);
		size_t l3 = cache_share(placement, threads, cpu, SHARED_L3);
		plan.slots[i] = (struct thread_slot){.cpu = cpu->number, .last_cache_share = l2 + l3};
		size_for_caches(&plan.slots[i], cache_share(placement, threads, cpu, SHARED_L1), l2, l3);
	}
	size_for_dram(&plan, memory);
	return plan;
}

static void add_benchmark(struct benchmark_plan *plan, struct benchmark benchmark)
{
	plan->benchmarks = xreallocarray(plan->benchmarks, plan->benchmark_count + 1, sizeof(benchmark));
	plan->benchmarks[plan->benchmark_count++] = benchmark;
}

static void add_arithmetic_benchmarks(struct benchmark_plan *plan, enum width width)
{
	for (size_t i = 0; i < arithmetic_kernel_count; i++) {
		const struct arithmetic_kernel *kernel = &arithmetic_kernels[i];
		// A core holds wide vectors back for up to a millisecond, while its power supply catches up.
		double seconds = CORE_SAMPLE_SECONDS * (kernel->width >= WIDTH_256 ? 3 : 1);
		if (kernel->width == width && kernel->supported())
			add_benchmark(plan, (struct benchmark){BENCHMARK_ARITHMETIC, .arithmetic = kernel,
							       .sample_seconds = seconds});
	}
}

// These follow the floating-point benchmarks of their width, so the core has already granted the power.
static void add_integer_benchmarks(struct benchmark_plan *plan, enum width width)
{
	for (size_t i = 0; i < integer_kernel_count; i++) {
		const struct integer_kernel *kernel = &integer_kernels[i];
		if (kernel->width == width && kernel->supported())
			add_benchmark(plan, (struct benchmark){BENCHMARK_INTEGER, .integer = kernel,
							       .sample_seconds = CORE_SAMPLE_SECONDS});
	}
}

static bool fits_every_slot(const struct benchmark_plan *plan, const struct stream_kernel *kernel,
			    enum level level)
{
	for (int i = 0; i < plan->threads; i++)
		if (plan->slots[i].working_set[level] < (size_t)kernel->arrays * ARRAY_GRANULE)
			return false;
	return true;
}

static void add_stream_benchmarks(struct benchmark_plan *plan, enum level level)
{
	for (size_t i = 0; i < plan->streams->kernel_count; i++) {
		const struct stream_kernel *kernel = &plan->streams->kernels[i];
		if ((kernel->dram_only && level != LEVEL_DRAM) || !fits_every_slot(plan, kernel, level))
			continue;
		double seconds = level == LEVEL_DRAM ? DRAM_SAMPLE_SECONDS : CACHE_SAMPLE_SECONDS;
		add_benchmark(plan, (struct benchmark){BENCHMARK_STREAM, .stream = kernel, .level = level,
						       .sample_seconds = seconds});
	}
}

// Reads of a half, a quarter and so on of L3 show how much of it this machine really gets.
static void add_capacity_benchmarks(struct benchmark_plan *plan)
{
	const struct thread_slot *slot = &plan->slots[0];
	if (plan->threads > 1 || plan->cramped || slot->working_set[LEVEL_L3] == 0)
		return;
	for (size_t size = slot->last_cache_share / 2; size > slot->working_set[LEVEL_L3]; size /= 2)
		add_benchmark(plan,
			      (struct benchmark){BENCHMARK_CAPACITY, .stream = &plan->streams->kernels[0],
						 .level = LEVEL_L3, .capacity = size,
						 .sample_seconds = CACHE_SAMPLE_SECONDS});
}

static void add_products_benchmark(struct benchmark_plan *plan, int multiplies, enum prefetch prefetch)
{
	add_benchmark(plan,
		      (struct benchmark){BENCHMARK_PRODUCTS, .level = LEVEL_DRAM, .multiplies = multiplies,
					 .prefetch = prefetch, .sample_seconds = DRAM_SAMPLE_SECONDS});
}

void plan_add_roof_benchmarks(struct benchmark_plan *plan)
{
	add_benchmark(plan, (struct benchmark){BENCHMARK_CLOCK, .sample_seconds = CORE_SAMPLE_SECONDS});
	for (enum width width = 0; width < WIDTH_COUNT; width++) {
		add_arithmetic_benchmarks(plan, width);
		add_integer_benchmarks(plan, width);
	}
	for (int level = 0; level < LEVEL_DRAM; level++)
		add_stream_benchmarks(plan, level);
	add_capacity_benchmarks(plan);
	add_stream_benchmarks(plan, LEVEL_DRAM);
	// A triad whose stores lag behind its loads can be a tenth faster than one that does no work between
	// them, and so can one that prefetches.
	add_products_benchmark(plan, 4, PREFETCH_NONE);
	add_products_benchmark(plan, 2, PREFETCH_L2);
}

void plan_add_sweep_benchmarks(struct benchmark_plan *plan)
{
	static const int multiplies[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048};
	for (size_t i = 0; i < ARRAY_LENGTH(multiplies); i++)
		for (enum prefetch prefetch = 0; prefetch < PREFETCH_COUNT; prefetch++)
			add_products_benchmark(plan, multiplies[i], prefetch);
}

void plan_release(struct benchmark_plan *plan)
{
	free(plan->slots);
	free(plan->benchmarks);
	*plan = (struct benchmark_plan){0};
}

double plan_working_set(const struct benchmark_plan *plan, enum level level)
{
	double bytes = 0;
	for (int i = 0; i < plan->threads; i++)
		bytes += plan->slots[i].working_set[level];
	return bytes;
}

size_t plan_warm_up_bytes(const struct benchmark *benchmark, const struct thread_slot *slot)
{
	switch (benchmark->kind) {
	case BENCHMARK_CLOCK:
	case BENCHMARK_ARITHMETIC:
	case BENCHMARK_INTEGER:
		return 0;
	case BENCHMARK_CAPACITY:
		return 6 * benchmark->capacity;
	case BENCHMARK_PRODUCTS:
		// The more multiplies, the less the state of the caches matters, and the longer it takes.
		return slot->last_cache_share / (1 + benchmark->multiplies / 8);
	case BENCHMARK_STREAM:
		break;
	}
	// For DRAM, the warm-up lasts until the previous benchmark's lines are gone and write-backs keep pace
	// with stores. A cache that adapts its replacement takes many passes to let new data in.
	return benchmark->level == LEVEL_DRAM ? slot->last_cache_share
					      : 40 * slot->working_set[benchmark->level];
}

double plan_seconds(const struct benchmark_plan *plan, int rounds)
{
	// Bytes a second that slow machines reach, for one thread and at most for all.
	double streaming = fmin(8e9 * plan->threads, 100e9), touching = fmin(1e9 * plan->threads, 10e9);
	const double thread_start_seconds = 50e-6;

	double round = plan->threads * thread_start_seconds;
	for (const struct benchmark *benchmark = plan->benchmarks;
	     benchmark < plan->benchmarks + plan->benchmark_count; benchmark++) {
		round += SAMPLES_PER_VISIT * benchmark->sample_seconds;
		for (int i = 0; i < plan->threads; i++)
			round += plan_warm_up_bytes(benchmark, &plan->slots[i]) / streaming;
	}
	return plan_working_set(plan, LEVEL_DRAM) / touching + rounds * round;
}

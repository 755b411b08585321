#include "machine/plan.h"

#include <math.h>
#include <stdlib.h>

#include "util/util.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

// Short samples often pass between two interruptions. DRAM needs longer ones to average out its refreshes
// and its bursts of write-backs.
static const double CORE_SAMPLE_SECONDS = 0.1e-3, CACHE_SAMPLE_SECONDS = 0.2e-3, DRAM_SAMPLE_SECONDS = 1.5e-3;

static size_t cache_share(const struct topology *placement, int threads, const struct cpu *cpu,
			  enum cpu_part part)
{
	return cpu->size[part] / topology_sharers(placement, threads, cpu, part);
}

// Large enough to miss in the level above, and well inside this one, which a VM may have only a part of.
// A small L3 is a victim cache, whose room adds to that of L2.
static void size_for_caches(struct seat *seat, size_t l1, size_t l2, size_t l3)
{
	seat->working_set[LEVEL_L1] = l1 * 3 / 4;
	seat->working_set[LEVEL_L2] = l1 ? (size_t)fmin(4.0 * l1, 0.5 * l2) : l2 / 2;
	seat->working_set[LEVEL_L3] = l2 && l3 ? (size_t)fmin(4.0 * l2, l2 + 0.5 * l3) : l3 / 2;
}

static void size_for_dram(struct plan *plan, double memory)
{
	const double least_total = 256 * MIB, cache_multiple = 4, least_cache_multiple = 3;
	double cached = 0;
	for (int i = 0; i < plan->threads; i++)
		cached += plan->seats[i].last_cache_share;
	double wanted = fmax(least_total, cache_multiple * cached), total = fmin(wanted, memory);
	plan->cramped = total < wanted && (total < least_cache_multiple * cached || cached == 0);

	for (struct seat *seat = plan->seats; seat < plan->seats + plan->threads; seat++) {
		size_t size = (size_t)fmax(64 * KIB, total / plan->threads) / (64 * KIB) * (64 * KIB);
		for (int level = 0; level < LEVEL_DRAM; level++)
			seat->working_set[level] = (size_t)fmin(seat->working_set[level], size);
		seat->working_set[LEVEL_DRAM] = size;
	}
}

struct plan plan_seats(const struct topology *placement, int threads, double memory)
{
	struct plan plan = {.seats = xcalloc(threads, sizeof(struct seat)),
			    .threads = threads,
			    .cores = topology_instances(placement, threads, PART_CORE),
			    .streams = widest_stream_set()};
	for (int i = 0; i < threads; i++) {
		const struct cpu *cpu = &placement->cpus[i];
		size_t l2 = cache_share(placement, threads, cpu, PART_L2);
		size_t l3 = cache_share(placement, threads, cpu, PART_L3);
		plan.seats[i] = (struct seat){.cpu = cpu->number, .last_cache_share = l2 + l3};
		size_for_caches(&plan.seats[i], cache_share(placement, threads, cpu, PART_L1), l2, l3);
	}
	size_for_dram(&plan, memory);
	return plan;
}

static void add_job(struct plan *plan, struct job job)
{
	plan->jobs = xreallocarray(plan->jobs, plan->job_count + 1, sizeof(job));
	plan->jobs[plan->job_count++] = job;
}

static void add_arithmetic_jobs(struct plan *plan, enum width width)
{
	for (size_t i = 0; i < arithmetic_kernel_count; i++) {
		const struct arithmetic_kernel *kernel = &arithmetic_kernels[i];
		// A core holds wide vectors back for up to a millisecond, while its power supply catches up.
		double seconds = CORE_SAMPLE_SECONDS * (kernel->width >= WIDTH_256 ? 3 : 1);
		if (kernel->width == width && kernel->supported())
			add_job(plan, (struct job){JOB_ARITHMETIC, .arithmetic = kernel,
						   .sample_seconds = seconds});
	}
}

// These follow the floating-point jobs of their width, so the core has already granted the power.
static void add_integer_jobs(struct plan *plan, enum width width)
{
	for (size_t i = 0; i < integer_kernel_count; i++) {
		const struct integer_kernel *kernel = &integer_kernels[i];
		if (kernel->width == width && kernel->supported())
			add_job(plan, (struct job){JOB_INTEGER, .integer = kernel,
						   .sample_seconds = CORE_SAMPLE_SECONDS});
	}
}

static bool fits_every_seat(const struct plan *plan, const struct stream_kernel *kernel, enum level level)
{
	for (int i = 0; i < plan->threads; i++)
		if (plan->seats[i].working_set[level] < (size_t)kernel->arrays * ARRAY_GRANULE)
			return false;
	return true;
}

static void add_stream_jobs(struct plan *plan, enum level level)
{
	for (size_t i = 0; i < plan->streams->kernel_count; i++) {
		const struct stream_kernel *kernel = &plan->streams->kernels[i];
		if ((kernel->dram_only && level != LEVEL_DRAM) || !fits_every_seat(plan, kernel, level))
			continue;
		double seconds = level == LEVEL_DRAM ? DRAM_SAMPLE_SECONDS : CACHE_SAMPLE_SECONDS;
		add_job(plan, (struct job){JOB_STREAM, .stream = kernel, .level = level,
					   .sample_seconds = seconds});
	}
}

// Reads of a half, a quarter and so on of L3 show how much of it this machine really gets.
static void add_capacity_jobs(struct plan *plan)
{
	const struct seat *seat = &plan->seats[0];
	if (plan->threads > 1 || plan->cramped || seat->working_set[LEVEL_L3] == 0)
		return;
	for (size_t size = seat->last_cache_share / 2; size > seat->working_set[LEVEL_L3]; size /= 2)
		add_job(plan,
			(struct job){JOB_CAPACITY, .stream = &plan->streams->kernels[0], .level = LEVEL_L3,
				     .capacity = size, .sample_seconds = CACHE_SAMPLE_SECONDS});
}

static void add_products_job(struct plan *plan, int multiplies, enum prefetch prefetch)
{
	add_job(plan, (struct job){JOB_PRODUCTS, .level = LEVEL_DRAM, .multiplies = multiplies,
				   .prefetch = prefetch, .sample_seconds = DRAM_SAMPLE_SECONDS});
}

void plan_add_roof_jobs(struct plan *plan)
{
	add_job(plan, (struct job){JOB_CLOCK, .sample_seconds = CORE_SAMPLE_SECONDS});
	for (enum width width = 0; width < WIDTH_COUNT; width++) {
		add_arithmetic_jobs(plan, width);
		add_integer_jobs(plan, width);
	}
	for (int level = 0; level < LEVEL_DRAM; level++)
		add_stream_jobs(plan, level);
	add_capacity_jobs(plan);
	add_stream_jobs(plan, LEVEL_DRAM);
	// A triad whose stores lag behind its loads can be a tenth faster than one that does no work between
	// them, and so can one that prefetches.
	add_products_job(plan, 4, PREFETCH_NONE);
	add_products_job(plan, 2, PREFETCH_L2);
}

void plan_add_sweep_jobs(struct plan *plan)
{
	static const int multiplies[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048};
	for (size_t i = 0; i < ARRAY_LENGTH(multiplies); i++)
		for (enum prefetch prefetch = 0; prefetch < PREFETCH_COUNT; prefetch++)
			add_products_job(plan, multiplies[i], prefetch);
}

void plan_release(struct plan *plan)
{
	free(plan->seats);
	free(plan->jobs);
	*plan = (struct plan){0};
}

double plan_working_set(const struct plan *plan, enum level level)
{
	double bytes = 0;
	for (int i = 0; i < plan->threads; i++)
		bytes += plan->seats[i].working_set[level];
	return bytes;
}

size_t plan_warm_up_bytes(const struct job *job, const struct seat *seat)
{
	switch (job->kind) {
	case JOB_CLOCK:
	case JOB_ARITHMETIC:
	case JOB_INTEGER:
		return 0;
	case JOB_CAPACITY:
		return 6 * job->capacity;
	case JOB_PRODUCTS:
		// The more multiplies, the less the state of the caches matters, and the longer it takes.
		return seat->last_cache_share / (1 + job->multiplies / 8);
	case JOB_STREAM:
		break;
	}
	// For DRAM, until the last job's lines are gone and write-backs keep pace with stores. A cache
	// that adapts its replacement takes many passes to let new data in.
	return job->level == LEVEL_DRAM ? seat->last_cache_share : 40 * seat->working_set[job->level];
}

double plan_seconds(const struct plan *plan, int rounds)
{
	// Bytes a second that slow machines reach, for one thread and at most for all.
	double streaming = fmin(8e9 * plan->threads, 100e9), touching = fmin(1e9 * plan->threads, 10e9);
	const double thread_start_seconds = 50e-6;

	double round = plan->threads * thread_start_seconds;
	for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++) {
		round += SAMPLES_PER_VISIT * job->sample_seconds;
		for (int i = 0; i < plan->threads; i++)
			round += plan_warm_up_bytes(job, &plan->seats[i]) / streaming;
	}
	return plan_working_set(plan, LEVEL_DRAM) / touching + rounds * round;
}

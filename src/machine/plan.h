// What to run, where and for how long, to measure the roofs of one thread count. Planning runs nothing.
#pragma once

#include "machine/kernels.h"
#include "machine/topology.h"

enum job_kind {
	JOB_CLOCK,      // counts cycles
	JOB_ARITHMETIC, // counts flops
	JOB_INTEGER,    // counts integer operations
	JOB_STREAM,     // counts bytes
	JOB_CAPACITY,   // counts the bytes of a read that may or may not fit the last cache
	JOB_PRODUCTS,   // counts the bytes of A = B * C * ... * C, which are those of a triad
};

// A visit to a job warms up, and then takes SAMPLES_PER_VISIT samples on all threads at once.
enum { SAMPLES_PER_VISIT = 3 };

struct job {
	enum job_kind kind;
	enum level level;
	const struct arithmetic_kernel *arithmetic;
	const struct integer_kernel *integer;
	const struct stream_kernel *stream;
	size_t capacity;        // the working set of JOB_CAPACITY
	int multiplies;         // of JOB_PRODUCTS
	enum prefetch prefetch; // likewise
	double sample_seconds;
};

// One thread's place.
struct seat {
	int cpu;
	size_t working_set[LEVEL_COUNT]; // 0 for a level that does not exist; the buffer's size for DRAM
	size_t last_cache_share;
};

struct plan {
	struct seat *seats;
	int threads, cores;
	bool cramped; // memory is too scarce to overflow the caches, so DRAM jobs must evict their data
	const struct stream_set *streams;
	struct job *jobs;
	size_t job_count;
};

// Seats threads on the first CPUs of a placement, with buffers of at most `memory` bytes in all.
struct plan plan_seats(const struct topology *placement, int threads, double memory);

void plan_add_roof_jobs(struct plan *plan);
// For each number of multiplies, one job with each kind of prefetch.
void plan_add_sweep_jobs(struct plan *plan);
void plan_release(struct plan *plan);

// Of all threads together.
double plan_working_set(const struct plan *plan, enum level level);

// The bytes that one thread must move before a job's caches are in their steady state.
size_t plan_warm_up_bytes(const struct job *job, const struct seat *seat);

// A cautious estimate of the time to touch the buffers and visit each job `rounds` times.
double plan_seconds(const struct plan *plan, int rounds);

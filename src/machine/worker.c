#include "machine/worker.h"

#include <math.h>
#include <stdint.h>
#include <sys/mman.h>

#include "machine/thread.h"
#include "model/sweep.h"
#include "util/util.h"

enum { PAGE = 4 << 10, HUGE_PAGE = 2 << 20 };

static size_t mapping_size(const struct thread_slot *slot)
{
	return slot->working_set[LEVEL_DRAM] + HUGE_PAGE;
}

bool worker_init(struct worker *worker, const struct benchmark_plan *plan, const struct thread_slot *slot)
{
	*worker = (struct worker){.plan = plan, .slot = slot};
	char *mapping =
		mmap(NULL, mapping_size(slot), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapping == MAP_FAILED)
		return false;
	worker->mapping = mapping;
	worker->buffer = mapping + (-(uintptr_t)mapping & (HUGE_PAGE - 1));
	// A program may use huge pages, so the roof is measured with them.
	madvise(worker->buffer, slot->working_set[LEVEL_DRAM], MADV_HUGEPAGE);
	return true;
}

void worker_release(struct worker *worker)
{
	if (worker->mapping)
		munmap(worker->mapping, mapping_size(worker->slot));
	worker->mapping = NULL;
}

void worker_bind(struct worker *worker)
{
	thread_bind(worker->slot->cpu);
	if (worker->touched)
		return;
	// The buffer holds ones, not zeros, since some CPUs skip the write-back of a zero line over another.
	double *numbers = (double *)worker->buffer;
	for (size_t i = 0; i < worker->slot->working_set[LEVEL_DRAM] / sizeof(double); i++)
		numbers[i] = 1;
	worker->touched = true;
}

static size_t round_length(size_t bytes)
{
	// Arrays a whole number of pages apart keep a load from being mistaken for an earlier store's
	// address.
	size_t granule = bytes >= PAGE ? PAGE : ARRAY_GRANULE;
	return bytes < granule ? granule : bytes / granule * granule;
}

static void lay_out_arrays(struct worker *worker, int count, size_t working_set, size_t step_bytes)
{
	// A benchmark on the same arrays as the last one carries on from there, or it would find their start
	// cached.
	size_t length = round_length(working_set / count);
	if (length != worker->array_length)
		worker->offset = 0;
	worker->array_count = count;
	worker->array_length = length;
	worker->step_length = round_length(step_bytes / count);
	worker->repeats = 1;
	if (worker->step_length > worker->array_length) {
		worker->repeats = worker->step_length / worker->array_length;
		worker->step_length = worker->array_length;
	}
}

static void turn_to(struct worker *worker, const struct benchmark *benchmark)
{
	static const size_t step_bytes[LEVEL_COUNT] = {2 << 20, 1 << 20, 1 << 20, 512 << 10};
	size_t working_set = benchmark->kind == BENCHMARK_CAPACITY
				     ? benchmark->capacity
				     : worker->slot->working_set[benchmark->level];
	worker->benchmark = benchmark;
	switch (benchmark->kind) {
	case BENCHMARK_CLOCK:
		worker->repeats = 200;
		break;
	case BENCHMARK_ARITHMETIC:
		worker->repeats =
			benchmark->arithmetic->mix == MIX_DIV || benchmark->arithmetic->width == WIDTH_TILE
				? 300
				: 1500;
		break;
	case BENCHMARK_INTEGER:
		worker->repeats = benchmark->integer->width == WIDTH_TILE ? 300 : 1500;
		break;
	case BENCHMARK_STREAM:
	case BENCHMARK_CAPACITY:
		lay_out_arrays(worker, benchmark->stream->arrays, working_set, step_bytes[benchmark->level]);
		break;
	case BENCHMARK_PRODUCTS:
		lay_out_arrays(worker, 3, working_set,
			       step_bytes[LEVEL_DRAM] / (1 + benchmark->multiplies / 64));
		break;
	}
}

static struct arrays next_arrays(struct worker *worker)
{
	if (worker->offset >= worker->array_length)
		worker->offset = 0;
	size_t left = worker->array_length - worker->offset;
	struct arrays arrays = {worker->buffer + worker->offset, worker->array_length,
				left < worker->step_length ? left : worker->step_length};
	worker->offset += arrays.length;
	return arrays;
}

// Returns the amount done.
static double run_kernel(const struct worker *worker, struct arrays arrays)
{
	const struct benchmark *benchmark = worker->benchmark;
	switch (benchmark->kind) {
	case BENCHMARK_CLOCK:
		return run_clock_cycles(worker->repeats);
	case BENCHMARK_ARITHMETIC:
		benchmark->arithmetic->run(worker->repeats);
		return (double)worker->repeats * benchmark->arithmetic->flops_per_iteration;
	case BENCHMARK_INTEGER:
		benchmark->integer->run(worker->repeats);
		return (double)worker->repeats * benchmark->integer->ops_per_iteration;
	case BENCHMARK_PRODUCTS:
		worker->plan->streams->products(arrays, benchmark->multiplies, benchmark->prefetch);
		return (double)arrays.length / sizeof(double) * (SWEEP_READ_BYTES + SWEEP_WRITTEN_BYTES);
	case BENCHMARK_STREAM:
	case BENCHMARK_CAPACITY:
		break;
	}
	benchmark->stream->run(arrays, worker->repeats);
	struct traffic per_byte = stream_traffic(benchmark->stream, benchmark->level);
	return (per_byte.read + per_byte.written) * arrays.length * worker->repeats;
}

struct worker_step worker_step(struct worker *worker)
{
	struct arrays arrays = next_arrays(worker);
	struct worker_step step = {.began = monotonic_seconds()};
	step.ready = step.began;
	if (worker->plan->cramped && worker->benchmark->level == LEVEL_DRAM) {
		for (int i = 0; i < worker->array_count; i++)
			evict_from_caches(arrays.first + i * arrays.spacing, arrays.length);
		step.ready = monotonic_seconds();
	}
	step.amount = run_kernel(worker, arrays);
	step.ended = monotonic_seconds();
	return step;
}

double step_unit_time(struct worker_step step)
{
	return (step.ended - step.began) / step.amount;
}

// An interrupted step is both long and slow. Neither test is enough: with hundreds of threads on DRAM every
// step is long, and an array's last step may be so small that it seems slow.
bool step_was_interrupted(struct worker_step step, double best_unit_time)
{
	return step.ended - step.began > 200e-6 && step_unit_time(step) > 8 * best_unit_time;
}

double worker_warm_up(struct worker *worker, const struct benchmark *benchmark)
{
	turn_to(worker, benchmark);
	size_t bytes = worker->plan->cramped && benchmark->level == LEVEL_DRAM
			       ? 0
			       : plan_warm_up_bytes(benchmark, worker->slot);
	size_t steps = bytes ? bytes / (worker->array_count * worker->step_length * worker->repeats) : 0;
	// Earlier steps may find their data in a cache, and be many times as quick as the benchmark's own
	// speed.
	for (size_t i = 0; i < steps; i++)
		worker_step(worker);
	double first = step_unit_time(worker_step(worker));
	return fmin(first, step_unit_time(worker_step(worker)));
}

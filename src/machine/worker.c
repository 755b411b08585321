#include "machine/worker.h"

#include <math.h>
#include <stdint.h>
#include <sys/mman.h>

#include "machine/thread.h"
#include "model/sweep.h"
#include "util/util.h"

enum { PAGE = 4 << 10, HUGE_PAGE = 2 << 20 };

static size_t mapping_size(const struct seat *seat)
{
	return seat->working_set[LEVEL_DRAM] + HUGE_PAGE;
}

bool worker_init(struct worker *worker, const struct plan *plan, const struct seat *seat)
{
	*worker = (struct worker){.plan = plan, .seat = seat};
	char *mapping =
		mmap(NULL, mapping_size(seat), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapping == MAP_FAILED)
		return false;
	worker->mapping = mapping;
	worker->buffer = mapping + (-(uintptr_t)mapping & (HUGE_PAGE - 1));
	// A program may use huge pages, so its roof must.
	madvise(worker->buffer, seat->working_set[LEVEL_DRAM], MADV_HUGEPAGE);
	return true;
}

void worker_release(struct worker *worker)
{
	if (worker->mapping)
		munmap(worker->mapping, mapping_size(worker->seat));
	worker->mapping = NULL;
}

void worker_take_seat(struct worker *worker)
{
	thread_bind(worker->seat->cpu);
	if (worker->touched)
		return;
	// Not zeros: some CPUs skip the write-back of a zero line over another.
	double *numbers = (double *)worker->buffer;
	for (size_t i = 0; i < worker->seat->working_set[LEVEL_DRAM] / sizeof(double); i++)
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
	// A job on the same arrays as the last one carries on from there, or it would find their start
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

static void turn_to(struct worker *worker, const struct job *job)
{
	static const size_t step_bytes[LEVEL_COUNT] = {2 << 20, 1 << 20, 1 << 20, 512 << 10};
	size_t working_set =
		job->kind == JOB_CAPACITY ? job->capacity : worker->seat->working_set[job->level];
	worker->job = job;
	switch (job->kind) {
	case JOB_CLOCK:
		worker->repeats = 200;
		break;
	case JOB_ARITHMETIC:
		worker->repeats =
			job->arithmetic->mix == MIX_DIV || job->arithmetic->width == WIDTH_TILE ? 300 : 1500;
		break;
	case JOB_INTEGER:
		worker->repeats = job->integer->width == WIDTH_TILE ? 300 : 1500;
		break;
	case JOB_STREAM:
	case JOB_CAPACITY:
		lay_out_arrays(worker, job->stream->arrays, working_set, step_bytes[job->level]);
		break;
	case JOB_PRODUCTS:
		lay_out_arrays(worker, 3, working_set, step_bytes[LEVEL_DRAM] / (1 + job->multiplies / 64));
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
	const struct job *job = worker->job;
	switch (job->kind) {
	case JOB_CLOCK:
		return run_clock_cycles(worker->repeats);
	case JOB_ARITHMETIC:
		job->arithmetic->run(worker->repeats);
		return (double)worker->repeats * job->arithmetic->flops_per_round;
	case JOB_INTEGER:
		job->integer->run(worker->repeats);
		return (double)worker->repeats * job->integer->ops_per_round;
	case JOB_PRODUCTS:
		worker->plan->streams->products(arrays, job->multiplies, job->prefetch);
		return (double)arrays.length / sizeof(double) * (SWEEP_READ_BYTES + SWEEP_WRITTEN_BYTES);
	case JOB_STREAM:
	case JOB_CAPACITY:
		break;
	}
	job->stream->run(arrays, worker->repeats);
	struct traffic per_byte = stream_traffic(job->stream, job->level);
	return (per_byte.read + per_byte.written) * arrays.length * worker->repeats;
}

struct step worker_step(struct worker *worker)
{
	struct arrays arrays = next_arrays(worker);
	struct step step = {.began = monotonic_seconds()};
	step.ready = step.began;
	if (worker->plan->cramped && worker->job->level == LEVEL_DRAM) {
		for (int i = 0; i < worker->array_count; i++)
			evict_from_caches(arrays.first + i * arrays.spacing, arrays.length);
		step.ready = monotonic_seconds();
	}
	step.amount = run_kernel(worker, arrays);
	step.ended = monotonic_seconds();
	return step;
}

double step_pace(struct step step)
{
	return (step.ended - step.began) / step.amount;
}

// With hundreds of threads on DRAM every step is long, and the last of an array may be a sliver.
bool step_was_interrupted(struct step step, double best_pace)
{
	return step.ended - step.began > 200e-6 && step_pace(step) > 8 * best_pace;
}

double worker_warm_up(struct worker *worker, const struct job *job)
{
	turn_to(worker, job);
	size_t bytes =
		worker->plan->cramped && job->level == LEVEL_DRAM ? 0 : plan_warm_up_bytes(job, worker->seat);
	size_t steps = bytes ? bytes / (worker->array_count * worker->step_length * worker->repeats) : 0;
	// Earlier steps may find their data in a cache, and be many times as quick as the job's own pace.
	for (size_t i = 0; i < steps; i++)
		worker_step(worker);
	double first = step_pace(worker_step(worker));
	return fmin(first, step_pace(worker_step(worker)));
}

#include "pmu/selftest.h"

#include <math.h>
#include <sys/mman.h>

#include "machine/host.h"
#include "machine/kernels.h"
#include "machine/known_work.h"
#include "pmu/affinity.h"
#include "pmu/platform.h"
#include "pmu/scaling.h"
#include "pmu/uncore.h"
#include "util/util.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

// Flops should be exact, but for speculation on some CPUs. Bytes vary with prefetching and replacement.
static const double flop_tolerance = 0.05, upper_bound_tolerance = 0.5;
static const double least_byte_ratio = 0.7, most_byte_ratio = 1.35, most_stray_ratio = 0.3;
static const double idle_seconds = 0.03;
// Where a plan's groups take turns, each must count for this long, and scaled flops may be off by this much.
static const double least_turn_seconds = 0.008, scaled_flop_tolerance = 0.25;

enum { ROUNDS = 4000, MOST_KERNELS = 16, MOST_RUNS = 32, MOST_RUNS_OF_PLAN = 1024, TIMES_CACHE_SIZE = 4 };

struct selftest_kernel {
	enum precision precision;
	enum width width;
	enum mix mix;
	enum access access;
	size_t size; // of the buffer; 0 for arithmetic
	size_t passes;

	struct traffic moved; // by one run
	double flops;
	double counted[QUANTITY_COUNT];
	double counted_as_other_precision;
};

struct test {
	struct counters *counters, *plan;
	const struct event_set *set;
	double flop_tolerance;
	struct selftest_buffer *buffer;
	struct cache_sizes caches;
	struct selftest_kernel kernels[MOST_KERNELS];
	size_t kernel_count;
	struct trials *trials;
	struct failure *failure;
};

static void run_kernel(struct selftest_kernel *kernel, const struct selftest_buffer *buffer)
{
	if (!kernel->size) {
		kernel->flops = known_flops(kernel->precision, kernel->width, kernel->mix, ROUNDS);
		return;
	}
	kernel->moved = (struct traffic){0};
	for (size_t pass = 0; pass < kernel->passes; pass++) {
		struct traffic moved = known_bytes(kernel->access, LEVEL_DRAM, buffer->bytes, kernel->size);
		kernel->moved.read += moved.read;
		kernel->moved.written += moved.written;
	}
}

static bool had_long_turns(const struct counters *counters)
{
	for (size_t i = 0; i < counters->count; i++) {
		struct reading reading = counters->items[i].recent;
		if (reading.running < reading.enabled && 1e-9 * (double)reading.running < least_turn_seconds)
			return false;
	}
	return true;
}

static bool needs_more_runs(const struct test *test, const struct counters *counters, int runs)
{
	// A plan whose groups never all run must not keep the test going for minutes.
	static const double most_seconds = 1;
	if (!test->plan)
		return !counters_all_ran(counters) && runs < MOST_RUNS;
	return !had_long_turns(counters) && runs < MOST_RUNS_OF_PLAN &&
	       1e-9 * (double)counters->items[0].recent.enabled < most_seconds;
}

// Runs a kernel until each counter has had a turn, and adds what those of the set saw of one run.
static void count_kernel(struct test *test, struct selftest_kernel *kernel, struct counters *counters,
			 const struct idle_traffic *idle)
{
	// A first pass leaves the caches as all later ones will.
	if (kernel->size)
		known_bytes(kernel->access, LEVEL_DRAM, test->buffer->bytes, kernel->size);
	int runs = 0;
	double seconds;
	do {
		runs = runs ? 2 * runs : 1;
		counters_read(counters);
		double start = monotonic_seconds();
		for (int run = 0; run < runs; run++)
			run_kernel(kernel, test->buffer);
		seconds = monotonic_seconds() - start;
		counters_read(counters);
	} while (needs_more_runs(test, counters, runs));

	for (size_t i = 0; i < counters->count; i++) {
		const struct counter *counter = &counters->items[i];
		if (counter->set != test->set)
			continue;
		if (test->plan && counter->recent.running < counter->recent.enabled)
			test->flop_tolerance = scaled_flop_tolerance;
		double counted = counter->weight * scale_reading(counter->recent, seconds).value / runs;
		kernel->counted[counter->event->quantity] += counted;
		if (counter->event->precision != kernel->precision)
			kernel->counted_as_other_precision += counted;
	}
	for (enum quantity quantity = 0; idle && quantity < QUANTITY_COUNT; quantity++)
		kernel->counted[quantity] -= idle->bytes_per_second[quantity] * seconds / runs;
}

static int count_kernels_with(struct test *test, struct counters *counters)
{
	if (counters_open(counters, CALLING_THREAD, test->failure) < 0)
		return -1;
	struct idle_traffic idle;
	bool socket_wide = test->set->role == ROLE_UNCORE;
	if (socket_wide) {
		uncore_watch_idle(counters, idle_seconds);
		idle = uncore_idle_traffic(counters, NULL);
	}
	for (size_t i = 0; i < test->kernel_count; i++)
		count_kernel(test, &test->kernels[i], counters, socket_wide ? &idle : NULL);
	counters_close(counters);
	return 0;
}

// Outside a plan, a core's events are tested one at a time, so that no count needs scaling.
static int count_kernels(struct test *test)
{
	if (test->plan)
		return count_kernels_with(test, test->plan);
	if (test->set->role == ROLE_UNCORE)
		return count_kernels_with(test, test->counters);
	for (size_t i = 0; i < test->counters->count; i++)
		if (count_kernels_with(
			    test, &(struct counters){.items = &test->counters->items[i], .count = 1}) < 0)
			return -1;
	return 0;
}

static void add_arithmetic(struct test *test, enum precision precision, enum width width, enum mix mix)
{
	if (known_flops(precision, width, mix, 1) > 0)
		test->kernels[test->kernel_count++] =
			(struct selftest_kernel){.precision = precision, .width = width, .mix = mix};
}

static int count_arithmetic(struct test *test)
{
	for (enum precision precision = PRECISION_FP64; precision <= PRECISION_FP32; precision++) {
		for (enum width width = WIDTH_SCALAR; width <= WIDTH_512; width++) {
			add_arithmetic(test, precision, width, MIX_ADD);
			add_arithmetic(test, precision, width, MIX_FMA);
		}
	}
	return count_kernels(test);
}

static void expect_of_arithmetic(struct test *test, const struct selftest_kernel *kernel, const char *noun,
				 double expected, double counted, double low, double high)
{
	char width[16] = "scalar", name[64];
	if (kernel->width != WIDTH_SCALAR)
		snprintf(width, sizeof(width), "%d-bit", roof_width_bits[kernel->width]);
	snprintf(name, sizeof(name), "the %s of %s %s %s", noun, roof_precision_names[kernel->precision],
		 width, roof_mix_names[kernel->mix]);
	trials_add(test->trials, name, expected, counted, low, high);
}

// An FMA counts as two instructions.
static int test_fp32_instructions(struct test *test)
{
	if (count_arithmetic(test) < 0)
		return -1;
	for (const struct selftest_kernel *kernel = test->kernels;
	     kernel < test->kernels + test->kernel_count; kernel++) {
		int lanes = LANES(kernel->precision, kernel->width);
		double seen = kernel->precision == PRECISION_FP32;
		expect_of_arithmetic(test, kernel, "instructions", kernel->flops / lanes,
				     kernel->counted[QUANTITY_FP32_INSTRUCTIONS],
				     seen * (1 - test->flop_tolerance), seen + test->flop_tolerance);
	}
	return 0;
}

static int test_flops(struct test *test)
{
	if (count_arithmetic(test) < 0)
		return -1;
	double excess = test->set->upper_bound ? upper_bound_tolerance : test->flop_tolerance;
	double all_flops = 0, misplaced = 0;
	for (const struct selftest_kernel *kernel = test->kernels;
	     kernel < test->kernels + test->kernel_count; kernel++) {
		expect_of_arithmetic(test, kernel, "flops", kernel->flops, kernel->counted[QUANTITY_FLOPS],
				     1 - test->flop_tolerance, 1 + excess);
		all_flops += kernel->flops;
		misplaced += kernel->counted_as_other_precision;
	}
	if (test->set->role == ROLE_FLOPS_BY_PRECISION)
		trials_add(test->trials, "the flops under the wrong precision", all_flops, misplaced, 0,
			   flop_tolerance);
	return 0;
}

static int grow_buffer(struct test *test, size_t size)
{
	struct selftest_buffer *buffer = test->buffer;
	if (size <= buffer->size)
		return 0;
	selftest_release(buffer);
	double *values = MAP_FAILED;
	if ((double)size < 0.9 * host_free_memory(""))
		values = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (values == MAP_FAILED)
		return failure_set(test->failure, FAILURE_SELF_TEST, "raise the memory limit for one run",
				   "the self-test needs %zu MiB of memory", size / MIB);
	madvise(values, size, MADV_HUGEPAGE);
	// Some CPUs skip the write-back of a line of zeros.
	for (size_t i = 0; i < size / sizeof(double); i++)
		values[i] = 1;
	*buffer = (struct selftest_buffer){values, size};
	return 0;
}

static const struct selftest_kernel *add_stream(struct test *test, enum access access, size_t size)
{
	// Socket-wide counts must stand well clear of the idle traffic.
	size_t wanted = test->set->role == ROLE_UNCORE ? 256 * MIB : 16 * MIB;
	struct selftest_kernel *kernel = &test->kernels[test->kernel_count++];
	*kernel = (struct selftest_kernel){
		.access = access, .size = size, .passes = (wanted + size - 1) / size};
	return kernel;
}

static void expect_bytes(struct test *test, const char *name, double expected, double counted)
{
	trials_add(test->trials, name, expected, counted, least_byte_ratio, most_byte_ratio);
}

static void expect_no_bytes(struct test *test, const char *name, double streamed, double counted)
{
	trials_add(test->trials, name, streamed, fabs(counted), 0, most_stray_ratio);
}

static double dram_bytes_of(const struct selftest_kernel *kernel)
{
	return kernel->counted[QUANTITY_DRAM_READ] + kernel->counted[QUANTITY_DRAM];
}

static int test_dram(struct test *test)
{
	struct cache_sizes caches = test->caches;
	// A system cache that Linux does not list may still be there.
	size_t size = TIMES_CACHE_SIZE * (caches.l2 + (caches.l3 ? caches.l3 : 32 * MIB));
	bool sees_writes = event_set_counts(test->set, QUANTITY_DRAM_WRITE);
	bool mixes_writes = event_set_counts(test->set, QUANTITY_DRAM);
	const struct selftest_kernel *read = add_stream(test, ACCESS_READ, size), *update = NULL,
				     *cached = NULL;
	if (sees_writes || mixes_writes)
		update = add_stream(test, ACCESS_UPDATE, size);
	bool has_large_cache = test->set->system_cache || caches.l3 >= 3 * TIMES_CACHE_SIZE * caches.l2;
	if (test->set->role == ROLE_CORE_DRAM && has_large_cache)
		cached = add_stream(test, ACCESS_READ, TIMES_CACHE_SIZE * caches.l2);
	if (grow_buffer(test, size) < 0 || count_kernels(test) < 0)
		return -1;

	expect_bytes(test, "the bytes read from DRAM", read->moved.read, dram_bytes_of(read));
	if (sees_writes)
		expect_bytes(test, "the bytes written to DRAM", update->moved.written,
			     update->counted[QUANTITY_DRAM_WRITE]);
	else if (mixes_writes)
		expect_bytes(test, "the bytes read from and written to DRAM",
			     update->moved.read + update->moved.written, dram_bytes_of(update));
	if (cached)
		expect_no_bytes(test, "the bytes read from the last cache", cached->moved.read,
				dram_bytes_of(cached));
	return 0;
}

static int test_cache(struct test *test)
{
	enum quantity quantity = test->set->events[0].quantity;
	bool from_l2 = quantity == QUANTITY_L2_READ || quantity == QUANTITY_L2_WRITE;
	bool writes = quantity == QUANTITY_L2_WRITE || quantity == QUANTITY_L3_WRITE;
	size_t size = from_l2 ? test->caches.l2 / 2 : TIMES_CACHE_SIZE * test->caches.l2;
	const struct selftest_kernel *read = add_stream(test, ACCESS_READ, size);
	const struct selftest_kernel *update = writes ? add_stream(test, ACCESS_UPDATE, size) : NULL;
	if (grow_buffer(test, size) < 0 || count_kernels(test) < 0)
		return -1;
	if (writes) {
		expect_bytes(test, "the bytes written back", update->moved.written,
			     update->counted[quantity]);
		expect_no_bytes(test, "the bytes of clean lines", read->moved.read, read->counted[quantity]);
	} else {
		expect_bytes(test, "the bytes fetched", read->moved.read, read->counted[quantity]);
	}
	return 0;
}

int selftest_run(struct selftest_subject subject, struct selftest_buffer *buffer, struct trials *trials,
		 struct failure *failure)
{
	hwloc_bitmap_t original = affinity_get();
	struct test test = {.counters = subject.counters,
			    .plan = subject.plan,
			    .set = subject.counters->items[0].set,
			    .flop_tolerance = flop_tolerance,
			    .buffer = buffer,
			    .caches = platform_caches(affinity_pin(subject.cpus)),
			    .trials = trials,
			    .failure = failure};
	if (!test.caches.l2)
		test.caches.l2 = 1024 * KIB;
	trials->count = 0;
	int status;
	if (test.set->role == ROLE_FLOPS || test.set->role == ROLE_FLOPS_BY_PRECISION)
		status = test_flops(&test);
	else if (test.set->role == ROLE_FP32_INSTRUCTIONS)
		status = test_fp32_instructions(&test);
	else
		status = test.set->role == ROLE_CACHE ? test_cache(&test) : test_dram(&test);
	affinity_set(original);
	hwloc_bitmap_free(original);
	return status;
}

void selftest_release(struct selftest_buffer *buffer)
{
	if (buffer->bytes)
		munmap(buffer->bytes, buffer->size);
	*buffer = (struct selftest_buffer){0};
}

// How well the core overlaps one chain of instructions with the next, and arithmetic with streams from DRAM.
#ifdef __x86_64__

#include <math.h>

#include "machine/probe_template.h"
#include "machine/probes.h"

#define INTEGER_CHAIN 96
#define VECTOR_CHAIN 64

enum { STREAMS = 3, STREAM_BYTES = 2 << 20, CACHED_BYTES = 4 << 10 };

// clang-format off
PROBE_KERNEL(integer_chains, "mov $1, %%edx", "xor %%eax, %%eax\n" TIMES(INTEGER_CHAIN, "add %%rdx, %%rax"), "")
PROBE_KERNEL(vector_chains, "xorps %%xmm1, %%xmm1", "xorps %%xmm0, %%xmm0\n" TIMES(VECTOR_CHAIN, "mulsd %%xmm1, %%xmm0"), "")

// An iteration takes a line from each of three streams, which are %rsi bytes apart.
#define STREAM_KERNEL(name, body) \
	PROBE_KERNEL(name, "mov 8(%%rdi), %%rsi\nmov (%%rdi), %%rax\nxorps %%xmm1, %%xmm1", body "\nadd $64, %%rax", "")
#define SUM_AT(offset) \
	"movsd " offset "(%%rax), %%xmm0\naddsd " offset "(%%rax,%%rsi), %%xmm0\naddsd " offset "(%%rax,%%rsi,2), %%xmm0\n"
STREAM_KERNEL(only_stream, SUM_AT("0"))
STREAM_KERNEL(stream_and_compute, EACH("0,8,16,24,32,40,48,56", SUM_AT("\\r") TIMES(3, "mulsd %%xmm1, %%xmm0\naddsd %%xmm1, %%xmm0")))
// clang-format on

struct streams {
	char *start;
	size_t distance;
};

// Instruction j of a chain of n enters j T / n after the first, where T is the time of a chain, and starts
// j latencies after it. By Little's law, the sum of those waits over T is how many wait at once.
static double waiting_instructions(timed_kernel *kernel, double length, double latency)
{
	double cycles = stopwatch_cycles(kernel, NULL);
	return length * length / 2 * (latency - cycles / length) / cycles;
}

void probe_schedulers(struct core *core)
{
	core->integer_scheduler = waiting_instructions(integer_chains, INTEGER_CHAIN,
						       core->ops[OP_INTEGER][WIDTH_SCALAR].latency);
	core->vector_scheduler = waiting_instructions(vector_chains, VECTOR_CHAIN,
						      core->ops[OP_FP_MULTIPLY][WIDTH_SCALAR].latency);
}

// The streams are some lines out of step, as a program's arrays are.
static double cycles_from_dram(struct walks *walks, timed_kernel *kernel)
{
	enum { SKEW = 21 * CACHE_LINE, ITERATIONS = (STREAM_BYTES - STREAMS * SKEW) / CACHE_LINE };
	struct streams streams = {walks_cold_pages(walks, STREAMS * STREAM_BYTES), STREAM_BYTES + SKEW};
	return stopwatch_seconds(kernel, ITERATIONS, &streams) * stopwatch_hertz() / ITERATIONS;
}

static void compute_in_cache(size_t iterations, void *streams)
{
	for (size_t iteration = 0; iteration < iterations; iteration++)
		stream_and_compute(CACHED_BYTES / CACHE_LINE, streams);
}

void probe_stream_overlap(struct walks *walks, struct core *core)
{
	double both = cycles_from_dram(walks, stream_and_compute),
	       memory = cycles_from_dram(walks, only_stream);
	double compute =
		stopwatch_cycles(compute_in_cache, &(struct streams){walks_any_pages(walks), CACHED_BYTES}) *
		CACHE_LINE / CACHED_BYTES;
	core->stream_gap = memory / STREAMS;
	core->stream_exposure = (both - fmax(memory, compute)) / fmin(memory, compute);
}

#endif

// Each penalty is the difference between two runs of one kernel, on awkward data and on plain data.
#ifdef __x86_64__

#include <stdint.h>
#include <unistd.h>

#include "machine/probe_template.h"
#include "machine/probes.h"

#define ITERATION 32

// An iteration branches on each of the upper 32 bits of `random & mask | pattern`.
struct conditions {
	uint64_t random, mask, pattern;
};

// clang-format off
// The next random number is ready long before it is needed, so that no branch waits for its condition.
PROBE_KERNEL(branch_on_bits, "mov (%%rdi), %%rsi\nmov 8(%%rdi), %%r8\nmov 16(%%rdi), %%r9\nmovabs $6364136223846793005, %%rcx",
	     "mov %%rsi, %%rax\nand %%r8, %%rax\nor %%r9, %%rax\nimul %%rcx, %%rsi\ninc %%rsi\n"
	     TIMES(ITERATION, "add %%rax, %%rax\njc 2f\ninc %%rdx\n.p2align 4\n2:"),
	     "mov %%rsi, (%%rdi)")

// Two words take turns, as in `count[key[i]]++`, so the load never wants what the last store wrote.
PROBE_KERNEL(forward_by_turns, "xor %%ecx, %%ecx", "mov (%%rdi,%%rcx), %%rax\nmov %%rax, (%%rdi,%%rcx)\nxor $8, %%ecx", "")
PROBE_KERNEL(forward_whole, "", TIMES(ITERATION, "movups %%xmm0, (%%rdi)\nmovups (%%rdi), %%xmm0"), "")
PROBE_KERNEL(forward_halves, "", TIMES(ITERATION, "movsd %%xmm0, (%%rdi)\nmovsd %%xmm0, 8(%%rdi)\nmovups (%%rdi), %%xmm0"), "")

#define EACH_LINE(text) TIMES(4, EACH("0,1,2,3,4,5,6,7", text))
PROBE_KERNEL(load_vectors, "", EACH_LINE("movups 128*\\r(%%rdi), %%xmm\\r"), "")
PROBE_KERNEL(store_vectors, "", EACH_LINE("movups %%xmm0, 128*\\r(%%rdi)"), "")

#define TWO_NUMBERS "movsd (%%rdi), %%xmm0\nmovsd 8(%%rdi), %%xmm1"
PROBE_KERNEL(add_numbers, TWO_NUMBERS, TIMES(ITERATION, "addsd %%xmm1, %%xmm0"), "")
PROBE_KERNEL(multiply_numbers, TWO_NUMBERS, TIMES(ITERATION, "mulsd %%xmm1, %%xmm0"), "")
// clang-format on

static void call_kernel(size_t iterations, void *unused)
{
	(void)unused;
	for (size_t iteration = 0; iteration < iterations; iteration++)
		getppid();
}

static double added_cycles(timed_kernel *kernel, void *awkward, void *plain)
{
	return (stopwatch_cycles(kernel, awkward) - stopwatch_cycles(kernel, plain)) / ITERATION;
}

// Half of the branches are taken in both runs, and half of the random ones are mispredicted.
static double mispredict_cycles(void)
{
	struct conditions random = {__builtin_ia32_rdtsc(), UINT64_MAX, 0},
			  regular = {1, 0, 0x5555555555555555};
	return 2 * added_cycles(branch_on_bits, &random, &regular);
}

void probe_penalties(struct core *core)
{
	core->mispredict = mispredict_cycles();

	// The alignment keeps the accesses that cross a line from crossing a page too.
	_Alignas(1024) char lines[1024] = {0};
	core->computed_forward = 2 * stopwatch_cycles(forward_by_turns, lines);
	core->failed_forward =
		(stopwatch_cycles(forward_halves, lines) - stopwatch_cycles(forward_whole, lines)) /
		ITERATION;
	core->split_load_gap = added_cycles(load_vectors, lines + CACHE_LINE - 8, lines);
	core->split_store_gap = added_cycles(store_vectors, lines + CACHE_LINE - 8, lines);

	const double subnormal = 1e-310, normal = 0.7, factor = 1.0000123;
	core->denormal_add =
		added_cycles(add_numbers, (double[]){subnormal, subnormal / 1e9}, (double[]){normal, normal});
	core->denormal_multiply =
		added_cycles(multiply_numbers, (double[]){subnormal, factor}, (double[]){normal, factor});

	core->system_call = stopwatch_cycles(call_kernel, NULL);
}

#endif

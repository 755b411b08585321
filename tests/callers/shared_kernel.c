// Callers that share kernels in awkward ways. A comment gives the flops and DRAM bytes of its line.
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))
#include "third_party/kernels.h"

enum { LARGE = 1 << 22, CHUNK = 512, PASSES = 12 };

static double *large, *small;

// These two take turns every microsecond, and one waits for memory.
KEEP void from_cache(void)
{
	scale(small, CHUNK); // flops=50331648 most_dram=20000000
	small[0] = 1;
}

KEEP void from_memory(long offset)
{
	scale(large + offset, CHUNK); // flops=50331648 dram=805306368
	small[0] = 1;
}

KEEP void tail_call(long n)
{
	scale(small, n); // flops=25600000
}

static inline __attribute__((always_inline)) void inlined(void)
{
	scale(small, CHUNK); // flops=20480000
}

KEEP void inlining(void)
{
	for (int i = 0; i < 40000; i++)
		inlined();
}

KEEP void recursive(int depth) // NOLINT(misc-no-recursion)
{
	if (depth == 0) {
		scale(small, CHUNK); // flops=33554432
	} else {
		recursive(depth - 1);
		recursive(depth - 1);
	}
	small[1] = 1;
}

KEEP void team(void)
{
#pragma omp parallel num_threads(2)
	{
		double own[CHUNK] = {0};
		for (int i = 0; i < 20; i++)
			scale(own, CHUNK); // flops=61440000
	}
}

KEEP void first_of_team(void)
{
	for (int i = 0; i < 1000; i++)
		team();
}

KEEP void second_of_team(void)
{
	for (int i = 0; i < 2000; i++)
		team();
}

KEEP void walk_cache(void)
{
	for (int i = 0; i < 4; i++)
		small[2] = hop(small, CHUNK, 64); // most_dram=8000000
}

KEEP void walk_memory(void)
{
	small[2] = hop(large, LARGE, 64); // least_dram=40000000
}

int main(void)
{
	large = memset(malloc(LARGE * sizeof(double)), 0x3f, LARGE * sizeof(double));
	small = calloc(CHUNK, sizeof(double));
	for (int pass = 0; pass < PASSES; pass++) {
		for (long offset = 0; offset < LARGE; offset += CHUNK) {
			from_cache();
			from_memory(offset);
		}
	}
	for (int i = 0; i < 50000; i++)
		tail_call(CHUNK);
	inlining();
	recursive(16);
	first_of_team();
	second_of_team();
	for (int i = 0; i < 20000; i++) {
		walk_cache();
		walk_memory();
	}
	return 0;
}

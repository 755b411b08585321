// One loop, called on arrays that fit in the cache and on arrays that do not. Prints each region's seconds.
// Usage: two_sizes ROUNDS
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rlprof.h"

enum { LARGE = 1 << 21, SMALL = 1 << 10 };

static double a[LARGE], b[LARGE];

static __attribute__((noinline)) void update(int length)
{
	for (int i = 0; i < length; i++)
		a[i] += 3 * b[i];
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double run_region(const char *name, int length)
{
	double start = now();
	rlprof_begin(name);
	for (int pass = 0; pass < LARGE / length; pass++)
		update(length);
	rlprof_end(name);
	return now() - start;
}

int main(int argc, char **argv)
{
	double large = 0, small = 0;
	for (int i = 0; i < LARGE; i++)
		a[i] = b[i] = 1;
	for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
		large += run_region("large", LARGE);
		small += run_region("small", SMALL);
	}
	printf("%g %g %g\n", large, small, a[0]);
	return 0;
}

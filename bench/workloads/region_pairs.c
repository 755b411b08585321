// Prints the nanoseconds that a pair of calls takes, from inside the program.
// Usage: region_pairs PAIRS alone|around|inside. The last two have a team of two threads.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "rlprof.h"

static double now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static void mark(long pairs)
{
	for (long i = 0; i < pairs; i++) {
		rlprof_begin("pair");
		rlprof_end("pair");
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	long pairs = strtol(argv[1], NULL, 10);
#pragma omp parallel num_threads(2) if (strcmp(argv[2], "alone") != 0)
	mark(1);
	double start = now_ns();
#pragma omp parallel num_threads(2) if (strcmp(argv[2], "inside") == 0)
	mark(pairs);
	printf("%g\n", (now_ns() - start) / (double)pairs);
	return 0;
}

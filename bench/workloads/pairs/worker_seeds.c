/*
 * cause: sharing, hot: rand_r, flags: -O2 -pthread
 * Two threads keep their random seeds side by side in one array. The fix gives each seed a cache line.
 */
#include "pair.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static _Alignas(128) unsigned seeds[64];
static _Atomic long all_hits;

HOT double uniform(unsigned *seed)
{
	return rand_r(seed) * (1.0 / RAND_MAX);
}

HOT void *count_hits(void *seed)
{
	long hits = 0;
	for (long i = 0; i < 50000000; i++) {
		double x = uniform(seed), y = uniform(seed);
		hits += x * x + y * y < 1;
	}
	all_hits += hits;
	return NULL;
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	pthread_t other;
	pthread_create(&other, NULL, count_hits, &seeds[fixed ? 32 : 1]);
	count_hits(&seeds[0]);
	pthread_join(other, NULL);
	printf("%ld\n", all_hits);
}

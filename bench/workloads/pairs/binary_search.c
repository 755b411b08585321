/*
 * cause: latency, hot: look_up, flags: -O2
 * A large table is searched for one key at a time, so each probe waits for the last. The fix searches for 16
 * together.
 */
#include "pair.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { N = 50000000, KEYS = 16 };

static inline long search(const unsigned *table, unsigned key)
{
	long base = 0;
	for (long left = N; left > 1; left -= left / 2)
		base += table[base + left / 2] <= key ? left / 2 : 0;
	return base;
}

HOT void look_up(const unsigned *table, const unsigned *keys, long *places, int fixed)
{
	for (int k = 0; k < KEYS; k++)
		places[k] = fixed ? 0 : search(table, keys[k]);
	for (long left = N; fixed && left > 1; left -= left / 2)
		for (int k = 0; k < KEYS; k++)
			places[k] += (table[places[k] + left / 2] <= keys[k]) * (left / 2);
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	size_t size = (size_t)96 << 21;
	unsigned *table = aligned_alloc(1 << 21, size), keys[KEYS];
	long places[KEYS], total = 0;
	madvise(table, size, MADV_HUGEPAGE);
	for (long i = 0; i < N; i++)
		table[i] = 40 * i;
	for (int batch = 0; batch < 150000; batch++) {
		for (int k = 0; k < KEYS; k++)
			keys[k] = rand();
		look_up(table, keys, places, fixed);
		total += places[batch % KEYS];
	}
	printf("%ld\n", total);
}

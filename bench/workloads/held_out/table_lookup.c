// Random reads of a table a little over 8 MiB, and interpolation in one a little over 32 MiB.
#include "timed.h"

enum { SMALL = 1400000, LARGE = 5000000, LOOKUPS = 20000000, ROUNDS = 3 };

static double small[SMALL], large[LARGE + 1];

KERNEL void fill(double *table, long count)
{
	for (long i = 0; i < count; i++)
		table[i] = (double)i;
	keep(table);
}

KERNEL void gather(long first)
{
	double sum = 0;
	for (long i = first; i < first + LOOKUPS; i++)
		sum += small[scramble_below(i, SMALL)];
	keep(&sum);
}

KERNEL void interpolate(long first)
{
	double sum = 0;
	for (long i = first; i < first + LOOKUPS; i++) {
		const double *pair = &large[scramble_below(i, LARGE)];
		sum += 0.3 * pair[0] + 0.7 * pair[1];
	}
	keep(&sum);
}

int main(void)
{
	TIMED(fill, small, SMALL);
	TIMED(fill, large, LARGE + 1);
	for (long round = 0; round < ROUNDS; round++) {
		TIMED(gather, round * LOOKUPS);
		TIMED(interpolate, round * LOOKUPS);
	}
}

/*
 * cause: bandwidth, hot: relax, flags: -O3 -march=native
 * Four whole-array statements, as in array syntax, each stream the fields from DRAM. The fix fuses them.
 */
#include "pair.h"

#include <stdio.h>
#include <stdlib.h>

enum { N = 12000000 };

HOT void relax(double *restrict u, const double *restrict source, int fixed)
{
	if (fixed) {
		for (long i = 0; i < N; i++)
			u[i] = (u[i] * 0.5 + source[i]) * 0.75 - 0.25 * source[i];
		return;
	}
	for (long i = 0; i < N; i++)
		u[i] *= 0.5;
	for (long i = 0; i < N; i++)
		u[i] += source[i];
	for (long i = 0; i < N; i++)
		u[i] *= 0.75;
	for (long i = 0; i < N; i++)
		u[i] -= 0.25 * source[i];
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	double *u = malloc(N * sizeof *u), *source = malloc(N * sizeof *source);
	for (long i = 0; i < N; i++)
		u[i] = source[i] = i & 7;
	for (int step = 0; step < 60; step++)
		relax(u, source, fixed);
	printf("%.6f\n", u[5]);
}

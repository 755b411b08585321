/*
 * cause: conflicts, hot: mix, flags: -O2 -fno-tree-vectorize
 * Twenty-four species of 1,024 doubles each lie end to end, so one cell of each falls into the same set. The
 * fix pads them.
 */
#include "pair.h"

#include <stdio.h>

enum { SPECIES = 24, CELLS = 1024, PADDING = 8 };
static double densities[SPECIES * (CELLS + PADDING)];

HOT void mix(long pitch)
{
	for (long cell = 0; cell < CELLS; cell++)
		for (long species = 0; species < SPECIES; species++)
			densities[species * pitch + cell] += 0.125;
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	for (int step = 0; step < 7000; step++)
		mix(fixed ? CELLS + PADDING : CELLS);
	printf("%.1f\n", densities[3]);
}

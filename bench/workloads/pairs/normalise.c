/*
 * cause: divider, hot: normalise, flags: -O2
 * Each component of a vector is divided by its length. The fix multiplies by the reciprocal.
 */
#include "pair.h"

#include <stdio.h>

enum { VECTORS = 64, COMPONENTS = 24 };
static double vectors[VECTORS][COMPONENTS], units[VECTORS][COMPONENTS], lengths[VECTORS];

HOT void normalise(int fixed)
{
	for (int v = 0; v < VECTORS; v++)
		if (fixed) {
			double reciprocal = 1 / lengths[v];
			for (int c = 0; c < COMPONENTS; c++)
				units[v][c] = vectors[v][c] * reciprocal;
		} else {
			for (int c = 0; c < COMPONENTS; c++)
				units[v][c] = vectors[v][c] / lengths[v];
		}
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	for (int v = 0; v < VECTORS; v++) {
		lengths[v] = 3.7 + v;
		for (int c = 0; c < COMPONENTS; c++)
			vectors[v][c] = 1.1 + c + v;
	}
	for (int step = 0; step < 1000000; step++)
		normalise(fixed);
	printf("%.6f\n", units[3][5]);
}

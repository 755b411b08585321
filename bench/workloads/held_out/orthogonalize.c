// Classical Gram-Schmidt, applied twice, on a tall basis that grows to about 20 MB and is reread for each
// vector.
#include "timed.h"

enum { LENGTH = 40000, VECTORS = 64, LANES = 8, RESTARTS = 9 };

static double basis[VECTORS][LENGTH], squared_norm[VECTORS], overlap[VECTORS];

// Includes the overlap of the newest vector with itself.
KERNEL void project(int newest)
{
	for (int vector = 0; vector <= newest; vector++) {
		double sums[LANES] = {0};
		for (long i = 0; i < LENGTH; i += LANES)
			for (int lane = 0; lane < LANES; lane++)
				sums[lane] += basis[vector][i + lane] * basis[newest][i + lane];
		overlap[vector] = 0;
		for (int lane = 0; lane < LANES; lane++)
			overlap[vector] += sums[lane];
	}
}

KERNEL void subtract(int newest)
{
	for (int vector = 0; vector < newest; vector++) {
		double share = overlap[vector] / squared_norm[vector];
		for (long i = 0; i < LENGTH; i++)
			basis[newest][i] -= share * basis[vector][i];
	}
}

int main(void)
{
	for (long round = 0; round < RESTARTS * VECTORS; round++) {
		int newest = round % VECTORS;
		for (long i = 0; i < LENGTH; i++)
			basis[newest][i] = 0x1p-32 * scramble(round * LENGTH + i) - 0.5;
		for (int pass = 0; pass < 2; pass++) {
			TIMED(project, newest);
			TIMED(subtract, newest);
		}
		squared_norm[newest] = overlap[newest];
	}
	keep(basis);
}

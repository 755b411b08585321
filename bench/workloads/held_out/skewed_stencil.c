// A five-point stencil, in plain sweeps and in a wavefront that takes many steps at once.
#include "timed.h"

enum { ROWS = 3600, COLUMNS = 6000, PLAIN_STEPS = 10, SKEWED_STEPS = 24, WAVEFRONTS = 2 };

static double grids[2][ROWS][COLUMNS];

__attribute__((always_inline)) static inline void relax_row(int step, int i)
{
	double(*restrict from)[COLUMNS] = grids[step % 2], *restrict to = grids[(step + 1) % 2][i];
	for (int j = 1; j < COLUMNS - 1; j++)
		to[j] = 0.25 * (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]);
}

KERNEL void fill(void)
{
	for (int i = 0; i < ROWS; i++)
		for (int j = 0; j < COLUMNS; j++)
			grids[0][i][j] = grids[1][i][j] = 1 + (i ^ j) % 8;
}

KERNEL void sweep(void)
{
	for (int step = 0; step < PLAIN_STEPS; step++)
		for (int i = 1; i < ROWS - 1; i++)
			relax_row(step, i);
	keep(grids);
}

KERNEL void advance_wavefront(void)
{
	for (int front = 1; front < ROWS + SKEWED_STEPS; front++)
		for (int step = 0; step < SKEWED_STEPS; step++)
			if (front - step >= 1 && front - step < ROWS - 1)
				relax_row(step, front - step);
	keep(grids);
}

int main(void)
{
	TIMED(fill);
	TIMED(sweep);
	for (int i = 0; i < WAVEFRONTS; i++)
		TIMED(advance_wavefront);
}

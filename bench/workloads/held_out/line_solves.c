// Implicit diffusion by alternating tridiagonal solves: one recurrence at a time along rows, many down
// columns.
#include "timed.h"

enum { SIDE = 2600, STEPS = 20 };

static double heat[SIDE][SIDE], inverse_pivot[SIDE];

KERNEL void solve_rows(void)
{
	for (long y = 0; y < SIDE; y++) {
		heat[y][0] *= inverse_pivot[0];
		for (long x = 1; x < SIDE; x++)
			heat[y][x] = (heat[y][x] + heat[y][x - 1]) * inverse_pivot[x];
		for (long x = SIDE - 2; x >= 0; x--)
			heat[y][x] += inverse_pivot[x] * heat[y][x + 1];
	}
}

KERNEL void solve_columns(void)
{
	for (long x = 0; x < SIDE; x++)
		heat[0][x] *= inverse_pivot[0];
	for (long y = 1; y < SIDE; y++)
		for (long x = 0; x < SIDE; x++)
			heat[y][x] = (heat[y][x] + heat[y - 1][x]) * inverse_pivot[y];
	for (long y = SIDE - 2; y >= 0; y--)
		for (long x = 0; x < SIDE; x++)
			heat[y][x] += inverse_pivot[y] * heat[y + 1][x];
}

int main(void)
{
	for (long y = 0; y < SIDE; y++) {
		inverse_pivot[y] = 1 / (3 - (y ? inverse_pivot[y - 1] : 0));
		for (long x = 0; x < SIDE; x++)
			heat[y][x] = 1 + scramble_below(y * SIDE + x, 100);
	}
	for (int step = 0; step < STEPS; step++) {
		TIMED(solve_rows);
		TIMED(solve_columns);
	}
	keep(heat);
}

// Some conjugate-gradient steps towards the potential of a few charged clouds on a square grid. Its functions
// have very different limits, which makes it the subject of docs/roofline.svg.
#include <stdio.h>
#include <stdlib.h>

// Kept apart, so that the report names them.
#define KERNEL __attribute__((noinline)) static

enum { SIDE = 4000, CELLS = SIDE * SIDE, CLOUDS = 48, STEPS = 20 };

// A cloud's density is (1 - r^2)^16, where the distance r is in diagonals of the grid.
KERNEL void spread_charge(double *restrict density)
{
	const double scale = 0.5 / SIDE / SIDE;
	for (int y = 1; y < SIDE - 1; y++) {
		for (int cloud = 0; cloud < CLOUDS; cloud++) {
			double dy = y - cloud * 733 % SIDE, centre = cloud * 1597 % SIDE;
			for (int x = 1; x < SIDE - 1; x++) {
				double share = 1 - scale * ((x - centre) * (x - centre) + dy * dy);
				for (int squaring = 0; squaring < 4; squaring++)
					share *= share;
				density[y * SIDE + x] += share;
			}
		}
	}
}

KERNEL void laplacian(const double *in, double *restrict out)
{
	for (int y = 1; y < SIDE - 1; y++)
		for (int i = y * SIDE + 1; i < (y + 1) * SIDE - 1; i++)
			out[i] = 4 * in[i] - in[i - 1] - in[i + 1] - in[i - SIDE] - in[i + SIDE];
}

KERNEL double dot(const double *a, const double *b)
{
	double sum = 0;
	for (int i = 0; i < CELLS; i++)
		sum += a[i] * b[i];
	return sum;
}

KERNEL void axpy(double a, const double *x, double *restrict y)
{
	for (int i = 0; i < CELLS; i++)
		y[i] += a * x[i];
}

int main(void)
{
	double *potential = calloc(4 * (size_t)CELLS, sizeof(double));
	if (!potential)
		return 1;
	double *residual = potential + CELLS, *direction = residual + CELLS, *image = direction + CELLS;
	spread_charge(residual);
	double previous = 1;
	for (int step = 0; step < STEPS; step++) {
		double square = dot(residual, residual), turn = square / previous;
		for (int i = 0; i < CELLS; i++)
			direction[i] = residual[i] + turn * direction[i];
		laplacian(direction, image);
		double length = square / dot(direction, image);
		axpy(length, direction, potential);
		axpy(-length, image, residual);
		previous = square;
	}
	printf("%g at the centre\n", potential[CELLS / 2 + SIDE / 2]);
	free(potential);
	return 0;
}

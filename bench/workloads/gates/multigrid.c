// V-cycles for Poisson's equation on a square, with OpenMP. The coarse grids are mostly barriers.
#include "../workload.h"

enum { LEVELS = 10, CYCLES = 10 };

struct grid {
	long side;
	double *u, *next, *f;
};

static double neighbours(const double *u, long at, long side)
{
	return u[at - 1] + u[at + 1] + u[at - side] + u[at + side];
}

KERNEL void smooth(struct grid *grid)
{
	long side = grid->side;
	double *u = grid->u, *next = grid->next;
#pragma omp parallel for
	for (long row = 1; row < side - 1; row++)
		for (long at = row * side + 1; at < (row + 1) * side - 1; at++)
			next[at] = 0.2 * (u[at] + neighbours(u, at, side) + grid->f[at]);
	grid->u = next;
	grid->next = u;
}

KERNEL void restrict_residual(const struct grid *fine, struct grid *coarse)
{
#pragma omp parallel for
	for (long row = 1; row < coarse->side - 1; row++)
		for (long column = 1; column < coarse->side - 1; column++) {
			long at = 2 * (row * fine->side + column);
			coarse->f[row * coarse->side + column] =
				fine->f[at] + neighbours(fine->u, at, fine->side) - 4 * fine->u[at];
			coarse->u[row * coarse->side + column] = 0;
		}
}

KERNEL void correct(struct grid *fine, const struct grid *coarse)
{
#pragma omp parallel for
	for (long row = 1; row < fine->side - 1; row++)
		for (long column = 1; column < fine->side - 1; column++)
			fine->u[row * fine->side + column] += coarse->u[row / 2 * coarse->side + column / 2];
}

int main(void)
{
	struct grid grids[LEVELS];
	for (int level = 0; level < LEVELS; level++) {
		long side = (2048 >> level) + 1;
		double *memory = calloc((size_t)(3 * side * side), sizeof(double));
		grids[level] = (struct grid){side, memory, memory + side * side, memory + 2 * side * side};
	}
	for (long at = 0; at < grids[0].side * grids[0].side; at++)
		grids[0].f[at] = 1;
	for (int cycle = 0; cycle < CYCLES; cycle++) {
		for (int level = 0; level < LEVELS - 1; level++) {
			smooth(&grids[level]);
			smooth(&grids[level]);
			restrict_residual(&grids[level], &grids[level + 1]);
		}
		for (int level = LEVELS - 2; level >= 0; level--) {
			correct(&grids[level], &grids[level + 1]);
			smooth(&grids[level]);
			smooth(&grids[level]);
		}
	}
	keep(grids[0].u);
}

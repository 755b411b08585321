// Lattice-Boltzmann flow on a periodic grid with nine velocities, on two OpenMP threads.
#include "timed.h"

enum { WIDTH = 1000, HEIGHT = 600, DIRECTIONS = 9, STEPS = 60 };

static const int step_x[DIRECTIONS] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int step_y[DIRECTIONS] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const double weight[DIRECTIONS] = {4. / 9,  1. / 9,  1. / 9,  1. / 9, 1. / 9,
					  1. / 36, 1. / 36, 1. / 36, 1. / 36};
static double arrived[DIRECTIONS][HEIGHT][WIDTH], leaving[DIRECTIONS][HEIGHT][WIDTH];

KERNEL void propagate(void)
{
	for (int d = 0; d < DIRECTIONS; d++)
		for (int y = 0; y < HEIGHT; y++) {
			const double *from = leaving[d][(y + HEIGHT - step_y[d]) % HEIGHT];
			arrived[d][y][0] = from[(WIDTH - step_x[d]) % WIDTH];
			for (int x = 1; x < WIDTH - 1; x++)
				arrived[d][y][x] = from[x - step_x[d]];
			arrived[d][y][WIDTH - 1] = from[(WIDTH - 1 - step_x[d]) % WIDTH];
		}
}

KERNEL void collide(void)
{
#pragma omp parallel for num_threads(2)
	for (int y = 0; y < HEIGHT; y++)
		for (int x = 0; x < WIDTH; x++) {
			double density = 0, u = 0, v = 0;
			for (int d = 0; d < DIRECTIONS; d++) {
				density += arrived[d][y][x];
				u += step_x[d] * arrived[d][y][x];
				v += step_y[d] * arrived[d][y][x];
			}
			u /= density;
			v /= density;
			for (int d = 0; d < DIRECTIONS; d++) {
				double along = 3 * (step_x[d] * u + step_y[d] * v);
				double settled = weight[d] * density *
						 (1 + along + 0.5 * along * along - 1.5 * (u * u + v * v));
				leaving[d][y][x] = arrived[d][y][x] + 1.2 * (settled - arrived[d][y][x]);
			}
		}
}

int main(void)
{
	for (int d = 0; d < DIRECTIONS; d++)
		for (int y = 0; y < HEIGHT; y++)
			for (int x = 0; x < WIDTH; x++)
				leaving[d][y][x] =
					weight[d] * (1 + 1e-5 * scramble_below(y * WIDTH + x, 1000));
	for (int step = 0; step < STEPS; step++) {
		TIMED(propagate);
		TIMED(collide);
	}
	keep(leaving);
}

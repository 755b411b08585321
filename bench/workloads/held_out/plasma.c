// Particle-in-cell steps, in which ordered particles slowly mix as they deposit charge and feel its field.
#include "timed.h"

enum { SIDE = 512, PER_CELL = 8, PARTICLES = SIDE * SIDE * PER_CELL, STEPS = 27 };

static struct particle {
	double x, y, speed_x, speed_y;
} particles[PARTICLES];
static double charge_at[SIDE + 2][SIDE + 2];

static inline double wrapped(double position)
{
	return position < 0 ? position + SIDE : position >= SIDE ? position - SIDE : position;
}

KERNEL void deposit(void)
{
	for (int y = 0; y < SIDE + 2; y++)
		for (int x = 0; x < SIDE + 2; x++)
			charge_at[y][x] = 0;
	for (long i = 0; i < PARTICLES; i++) {
		int x = (int)particles[i].x, y = (int)particles[i].y;
		double right = particles[i].x - x, up = particles[i].y - y;
		charge_at[y][x] += (1 - right) * (1 - up);
		charge_at[y][x + 1] += right * (1 - up);
		charge_at[y + 1][x] += (1 - right) * up;
		charge_at[y + 1][x + 1] += right * up;
	}
}

KERNEL void push(void)
{
	for (struct particle *particle = particles; particle < particles + PARTICLES; particle++) {
		int x = (int)particle->x, y = (int)particle->y;
		particle->speed_x += 1e-3 * (charge_at[y][x] - charge_at[y][x + 1]);
		particle->speed_y += 1e-3 * (charge_at[y][x] - charge_at[y + 1][x]);
		particle->x = wrapped(particle->x + particle->speed_x);
		particle->y = wrapped(particle->y + particle->speed_y);
	}
}

int main(void)
{
	for (long i = 0; i < PARTICLES; i++) {
		long row = i / PER_CELL / SIDE, column = i / PER_CELL % SIDE;
		particles[i] =
			(struct particle){column + 0.5, row + 0.5, 1e-3 * scramble_below(2 * i, 4000) - 2,
					  1e-3 * scramble_below(2 * i + 1, 4000) - 2};
	}
	for (int step = 0; step < STEPS; step++) {
		TIMED(deposit);
		TIMED(push);
	}
	keep(particles);
}

// Heat spreading over a plate, by Jacobi steps, in the three versions of docs/tutorial.md.
// Usage: heat VERSION [SIZE [STEPS]]. Every version prints the same temperature.
#include <stdio.h>
#include <stdlib.h>

// Kept apart, so that the report names them.
#define KERNEL __attribute__((noinline)) static

static inline double mean_of_neighbours(const double *above, const double *row, const double *below, size_t x)
{
	return 0.25 * (above[x] + below[x] + row[x - 1] + row[x + 1]);
}

static inline void relax_row(size_t n, const double *above, const double *row, const double *below,
			     double *restrict next)
{
	for (size_t x = 1; x < n - 1; x++)
		next[x] = mean_of_neighbours(above, row, below, x);
}

KERNEL void step_by_columns(size_t n, const double *old, double *next)
{
	for (size_t x = 1; x < n - 1; x++)
		for (size_t y = 1; y < n - 1; y++)
			next[y * n + x] =
				mean_of_neighbours(old + (y - 1) * n, old + y * n, old + (y + 1) * n, x);
}

KERNEL void step_by_rows(size_t n, const double *old, double *next)
{
	for (size_t y = 1; y < n - 1; y++)
		relax_row(n, old + (y - 1) * n, old + y * n, old + (y + 1) * n, next + y * n);
}

KERNEL void copy_back(size_t n, const double *next, double *old)
{
	for (size_t y = 1; y < n - 1; y++)
		for (size_t x = 1; x < n - 1; x++)
			old[y * n + x] = next[y * n + x];
}

// Its top edge is held at 100 degrees.
static double *new_plate(size_t n)
{
	double *plate = malloc(n * n * sizeof(double));
	for (size_t i = 0; plate && i < n * n; i++)
		plate[i] = i < n ? 100 : 20;
	return plate;
}

static void run(long version, size_t n, long steps, double *plate, double *other)
{
	for (long step = 0; step < steps; step++) {
		if (version <= 2) {
			(version == 1 ? step_by_columns : step_by_rows)(n, plate, other);
			copy_back(n, other, plate);
		} else {
			step_by_rows(n, plate, other);
			double *newer = other;
			other = plate;
			plate = newer;
		}
	}
	printf("%.12f degrees near the hot edge\n", plate[2 * n + n / 2]);
}

int main(int argc, char **argv)
{
	long version = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	long size = argc > 2 ? strtol(argv[2], NULL, 10) : 4000,
	     steps = argc > 3 ? strtol(argv[3], NULL, 10) : 50;
	if (version < 1 || version > 3 || size < 3 || size > 100000) {
		fputs("Usage: heat 1|2|3 [SIZE [STEPS]]\n", stderr);
		return 2;
	}
	double *plate = new_plate(size), *other = new_plate(size);
	if (plate && other)
		run(version, size, steps, plate, other);
	else
		perror("heat");
	int status = plate && other ? 0 : 1;
	free(plate);
	free(other);
	return status;
}

// Loop-dominated workloads.
#include <cblas.h>
#include <math.h>

#include "workload.h"

enum { LARGE = 16 << 20 }; // doubles in an array that no cache holds

// Filling an array fetches it and writes it back.
static double filled_bytes;

static double *filled(long count)
{
	double *array = aligned_alloc(64, count * sizeof(double));
	for (long i = 0; i < count; i++)
		array[i] = 1 + (int)(i % 4);
	filled_bytes += 16.0 * (double)count;
	keep(array);
	return array;
}

static void print_dram(double bytes)
{
	printf("dram %.0f\n", filled_bytes + bytes);
}

KERNEL void triad_of(double *restrict a, const double *b, const double *c, long count)
{
	for (long i = 0; i < count; i++)
		a[i] = b[i] + 3 * c[i];
	keep(a);
}

static void repeat_triad(long count, long repeats)
{
	double *a = filled(count), *b = filled(count), *c = filled(count);
	for (long r = 0; r < repeats; r++)
		triad_of(a, b, c, count);
}

static void triad(double scale)
{
	repeat_triad(LARGE, scaled(scale, 50));
	print_dram(32.0 * LARGE * (double)scaled(scale, 50));
}

static void triad_l1(double scale)
{
	repeat_triad(512, scaled(scale, 20000000));
}

static void triad_l3(double scale)
{
	repeat_triad(1 << 18, scaled(scale, 9000));
}

// The same loop on arrays of every size, as in multigrid.
static void triad_sizes(double scale)
{
	double *a = filled(LARGE), *b = filled(LARGE), *c = filled(LARGE);
	for (long r = 0; r < scaled(scale, 10); r++)
		for (long count = LARGE; count >= 4096; count /= 4)
			for (long pass = 0; pass < LARGE / count; pass++)
				triad_of(a, b, c, count);
}

static void triad_threads(double scale)
{
	double *a = filled(LARGE), *b = filled(LARGE), *c = filled(LARGE);
	for (long r = 0; r < scaled(scale, 80); r++) {
#pragma omp parallel for num_threads(2)
		for (long start = 0; start < LARGE; start += LARGE / 2)
			triad_of(a + start, b + start, c + start, LARGE / 2);
	}
	print_dram(32.0 * LARGE * (double)scaled(scale, 80));
}

// One thread has three times the work, and the other spins at each barrier.
static void unbalanced(double scale)
{
	enum { PART = 1 << 16 };
	double *a = filled(LARGE), *b = filled(LARGE), *c = filled(LARGE);
	for (long r = 0; r < scaled(scale, 50); r++) {
		for (long start = 0; start < LARGE; start += 4 * PART) {
#pragma omp parallel for num_threads(2)
			for (long thread = 0; thread < 2; thread++) {
				long first = start + thread * PART;
				triad_of(a + first, b + first, c + first, thread ? 3 * PART : PART);
			}
		}
	}
	print_dram(32.0 * LARGE * (double)scaled(scale, 50));
}

KERNEL void horner(double *values, long count, long steps)
{
	for (long step = 0; step < steps; step++) {
		for (long i = 0; i < count; i++)
			values[i] = ((values[i] * 0.25 + 0.5) * 0.25 + 0.125) * 0.5 + 1;
		keep(values);
	}
}

// A millisecond of streaming in every fifteen.
static void bursts(double scale)
{
	enum { BURST = LARGE / 32 };
	double *a = filled(LARGE), *b = filled(LARGE), *c = filled(LARGE), *small = filled(512);
	for (long r = 0; r < scaled(scale, 96); r++) {
		long first = r % 32 * BURST;
		triad_of(a + first, b + first, c + first, BURST);
		horner(small, 512, 150000);
	}
	print_dram(32.0 * BURST * (double)scaled(scale, 96));
}

KERNEL void relax(double *restrict to, const double *from, long n)
{
	for (long i = 1; i < n - 1; i++)
		for (long x = i * n + 1; x < (i + 1) * n - 1; x++)
			to[x] = 0.25 * (from[x - 1] + from[x + 1] + from[x - n] + from[x + n]);
}

static void jacobi(double scale)
{
	double *a = filled(LARGE), *b = filled(LARGE);
	for (long r = 0; r < scaled(scale, 60); r++)
		relax(r % 2 ? a : b, r % 2 ? b : a, 4096);
	print_dram(24.0 * LARGE * (double)scaled(scale, 60));
}

KERNEL void transpose_of(double *restrict to, const double *from, long n)
{
	for (long i = 0; i < n; i++)
		for (long j = 0; j < n; j++)
			to[j * n + i] = from[i * n + j];
	keep(to);
}

// A stride that is a power of two.
static void transpose(double scale)
{
	double *a = filled(LARGE), *b = filled(LARGE);
	for (long r = 0; r < scaled(scale, 6); r++)
		transpose_of(a, b, 4096);
	print_dram(24.0 * LARGE * (double)scaled(scale, 6));
}

KERNEL void sparse_product(double *y, const int *starts, const int *columns, const double *values,
			   const double *x, long rows)
{
	for (long row = 0; row < rows; row++) {
		double sum = 0;
		for (int k = starts[row]; k < starts[row + 1]; k++)
			sum += values[k] * x[columns[k]];
		y[row] = sum;
	}
	keep(y);
}

// Rows of 3 to 10 entries in random columns.
static void random_spmv(double scale)
{
	enum { ROWS = 2 << 20 };
	int *starts = calloc(ROWS + 1, sizeof(int)), *columns = calloc(10l * ROWS, sizeof(int));
	unsigned seed = 1;
	for (long row = 0; row < ROWS; row++) {
		starts[row + 1] = starts[row] + 3 + (int)(row % 8);
		for (int k = starts[row]; k < starts[row + 1]; k++)
			columns[k] = (int)((seed = seed * 1664525 + 1013904223) >> 11);
	}
	double *values = filled(starts[ROWS] / 8 * 8 + 8), *x = filled(ROWS), *y = filled(ROWS);
	for (long r = 0; r < scaled(scale, 20); r++)
		sparse_product(y, starts, columns, values, x, ROWS);
	free(starts);
	free(columns);
}

static void matrix_product(double scale)
{
	enum { N = 1800 };
	double *a = filled(N * N), *b = filled(N * N), *c = filled(N * N);
	int rows = (int)fmin((double)scaled(scale, 5 * N), N);
	for (long done = 0; done < scaled(scale, 5 * N); done += rows)
		cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, N, N, 1, a, N, b, N, 0, c, N);
}

// A loop of several blocks, with a branch that depends on the data.
static void n_body(double scale)
{
	enum { BODIES = 2048 };
	double *x = filled(BODIES), *force = filled(BODIES);
	for (long i = 0; i < BODIES; i++)
		x[i] = (double)(i * 37 % BODIES);
	for (long r = 0; r < scaled(scale, 250); r++) {
		for (long i = 0; i < BODIES; i++) {
			for (long j = 0; j < BODIES; j++) {
				double distance = x[i] - x[j], square = distance * distance + 1;
				if (square < 250000)
					force[i] += distance / (square * sqrt(square));
			}
		}
		keep(force);
	}
}

static void copy(double scale)
{
	double *a = filled(LARGE), *b = filled(LARGE);
	for (long r = 0; r < scaled(scale, 100); r++) {
		memcpy(a, b, LARGE * sizeof(double));
		keep(a);
	}
}

int main(int argc, char **argv)
{
	static const struct workload workloads[] = {
		{"triad", triad},
		{"triad-l1", triad_l1},
		{"triad-l3", triad_l3},
		{"triad-sizes", triad_sizes},
		{"triad-threads", triad_threads},
		{"unbalanced", unbalanced},
		{"bursts", bursts},
		{"jacobi", jacobi},
		{"transpose", transpose},
		{"random-spmv", random_spmv},
		{"dgemm", matrix_product},
		{"n-body", n_body},
		{"memcpy", copy},
	};
	return run_named(argc, argv, workloads, sizeof(workloads) / sizeof(workloads[0]));
}

#include "machine/stopwatch.h"

#include <math.h>

#include "machine/kernels.h"
#include "util/util.h"

// Runs this brief seldom meet an interrupt, and often fit into the pauses of a core's other thread.
static const double RUN_SECONDS = 4e-6;
enum { RUNS = 3, CLOCK_ITERATIONS = 48 };

static double seconds_to_read_time(void)
{
	double least = INFINITY, before = monotonic_seconds();
	for (int run = 0; run < RUNS; run++) {
		double after = monotonic_seconds();
		least = fmin(least, after - before);
		before = after;
	}
	return least;
}

// Where reading the time takes a system call, runs must be longer to drown its jitter.
static double run_seconds(void)
{
	return fmax(RUN_SECONDS, 50 * seconds_to_read_time());
}

double stopwatch_seconds(timed_kernel *kernel, size_t iterations, void *data)
{
	double overhead = seconds_to_read_time(), start = monotonic_seconds();
	kernel(iterations, data);
	return fmax(monotonic_seconds() - start - overhead, 1e-9);
}

static void run_clock(size_t iterations, void *cycles)
{
	*(double *)cycles = run_clock_cycles(iterations);
}

double stopwatch_hertz(void)
{
	size_t iterations = (size_t)(CLOCK_ITERATIONS * run_seconds() / RUN_SECONDS);
	double cycles = 0, seconds = INFINITY;
	for (int run = 0; run < RUNS; run++)
		seconds = fmin(seconds, stopwatch_seconds(run_clock, iterations, &cycles));
	return cycles / seconds;
}

double stopwatch_cycles(timed_kernel *kernel, void *data)
{
	// The first run fetches the code, and so says nothing of its speed.
	kernel(1, data);
	size_t iterations = 1;
	for (double enough = run_seconds(); stopwatch_seconds(kernel, iterations, data) < enough;)
		iterations *= 2;
	double seconds = INFINITY;
	for (int run = 0; run < RUNS; run++)
		seconds = fmin(seconds, stopwatch_seconds(kernel, iterations, data));
	return seconds * stopwatch_hertz() / iterations;
}

// It sorts by insertion, since qsort() may allocate, and a thread's first allocation reserves an arena.
double quantile(double *values, size_t count, double share)
{
	size_t sorted = 0;
	for (size_t i = 0; i < count; i++) {
		double value = values[i];
		if (isnan(value))
			continue;
		size_t place = sorted++;
		for (; place > 0 && values[place - 1] > value; place--)
			values[place] = values[place - 1];
		values[place] = value;
	}
	return sorted ? values[(size_t)(share * (sorted - 1))] : NAN;
}

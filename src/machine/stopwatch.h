// Times brief kernels in cycles of the core, whose clock can change at any moment.
#pragma once

#include <stddef.h>

// It runs at least one iteration.
typedef void timed_kernel(size_t iterations, void *data);

// The clock at this moment. It takes some microseconds to find.
double stopwatch_hertz(void);

// The seconds of one run, without the time that it takes to read the time.
double stopwatch_seconds(timed_kernel *kernel, size_t iterations, void *data);

// The cycles of one iteration, once the kernel is warm: the best of a few runs of some microseconds.
double stopwatch_cycles(timed_kernel *kernel, void *data);

// Sorts the values, and returns the one that has this share of the others below it. NANs do not count, and
// the result is NAN if there is nothing else.
double quantile(double *values, size_t count, double share);

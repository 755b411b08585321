// The programs in this folder test the estimator, so never tune it to them. Each prints "FUNCTION SECONDS"
// for its timed functions. Those leave no work to others, since rlprof gives a function only its own time.
#pragma once

#include <stdint.h>
#include <time.h>

#include "../workload.h"

enum { MOST_TIMERS = 8 };

static struct timer {
	const char *function;
	double seconds;
} timers[MOST_TIMERS];

static inline double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline void charge(const char *function, double seconds)
{
	struct timer *timer = timers;
	while (timer->function && strcmp(timer->function, function) != 0)
		timer++;
	*timer = (struct timer){function, timer->seconds + seconds};
}

#define TIMED(function, ...)                        \
	do {                                        \
		double started = now();             \
		function(__VA_ARGS__);              \
		charge(#function, now() - started); \
	} while (0)

__attribute__((destructor)) static void print_timers(void)
{
	for (const struct timer *timer = timers; timer->function; timer++)
		printf("%s %.6f\n", timer->function, timer->seconds);
}

// The same well-mixed bits for the same index, in every run.
static inline uint32_t scramble(uint64_t index)
{
	uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15ul;
	bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93ul;
	return (uint32_t)(bits >> 32);
}

static inline uint32_t scramble_below(uint64_t index, uint32_t limit)
{
	return (uint32_t)((uint64_t)scramble(index) * limit >> 32);
}

// Iterates the logistic map, x = r * (x - x*x), for many values of r. The points stay in the L1 cache and
// each load feeds a dozen flops, so arithmetic is the limit.
#include <stddef.h>

enum { POINTS = 1024, STEPS_PER_PASS = 4, PASSES = 2000000 };

static _Alignas(64) double rates[POINTS], populations[POINTS];

__attribute__((noinline)) static void advance(void)
{
	for (size_t i = 0; i < POINTS; i++) {
		double x = populations[i];
		for (int step = 0; step < STEPS_PER_PASS; step++)
			x = rates[i] * (x - x * x);
		populations[i] = x;
	}
}

int main(void)
{
	for (size_t i = 0; i < POINTS; i++) {
		rates[i] = 2 + (double)i / POINTS;
		populations[i] = 0.25;
	}
	for (int pass = 0; pass < PASSES; pass++)
		advance();
	// With r = 2, the map settles at one half.
	return populations[0] > 0.499 && populations[0] < 0.501 ? 0 : 1;
}

// A recursive Walsh-Hadamard transform of a few long signals, each level of which has its own working set.
#include "timed.h"

enum { LENGTH = 1 << 24, SIGNALS = 3, SHORTEST = 32 };

static double signals[SIGNALS][LENGTH];

KERNEL void fill(double *signal)
{
	for (int i = 0; i < LENGTH; i++)
		signal[i] = i % 16;
}

// An element is a run of SHORTEST numbers.
KERNEL void transform(double *signal, long length)
{
	if (length == SHORTEST)
		return;
	long half = length / 2;
	transform(signal, half);
	transform(signal + half, half);
	for (long i = 0; i < half; i++) {
		double low = signal[i], high = signal[half + i];
		signal[i] = low + high;
		signal[half + i] = low - high;
	}
}

KERNEL void drop_small_terms(double *signal)
{
	for (long i = 0; i < LENGTH; i++)
		signal[i] = signal[i] * signal[i] < LENGTH ? 0 : signal[i] / LENGTH;
}

int main(void)
{
	for (int i = 0; i < SIGNALS; i++)
		TIMED(fill, signals[i]);
	for (int i = 0; i < SIGNALS; i++) {
		TIMED(transform, signals[i], LENGTH);
		TIMED(drop_small_terms, signals[i]);
		TIMED(transform, signals[i], LENGTH);
	}
	keep(signals);
}

// Radix-2 transforms of a million points.
#include <complex.h>
#include <math.h>

#include "../workload.h"

enum { POINTS = 1 << 20, TRANSFORMS = 6 };

static double complex signal[POINTS], roots[POINTS / 2];

KERNEL void reverse_bits(void)
{
	for (long i = 1, j = 0; i < POINTS; i++) {
		long bit = POINTS / 2;
		for (; j & bit; bit /= 2)
			j ^= bit;
		j ^= bit;
		if (i < j) {
			double complex swapped = signal[i];
			signal[i] = signal[j];
			signal[j] = swapped;
		}
	}
}

KERNEL void butterflies(long half)
{
	for (long start = 0; start < POINTS; start += 2 * half)
		for (long k = 0; k < half; k++) {
			double complex odd = roots[k * (POINTS / 2 / half)] * signal[start + half + k];
			signal[start + half + k] = signal[start + k] - odd;
			signal[start + k] += odd;
		}
}

int main(void)
{
	for (long k = 0; k < POINTS / 2; k++) {
		roots[k] = cexp(-2 * I * M_PI * (double)k / POINTS);
		signal[2 * k] = (double)(k % 17);
	}
	for (int i = 0; i < TRANSFORMS; i++) {
		reverse_bits();
		for (long half = 1; half < POINTS; half *= 2)
			butterflies(half);
	}
	keep(signal);
}

/*
 * cause: partial_lines, hot: darken, flags: -O2 -fno-tree-vectorize
 * One of sixteen interleaved bands of an image is scaled at a time, in sixteen passes. The fix makes one
 * pass.
 */
#include "pair.h"

#include <stdio.h>
#include <stdlib.h>

enum { PIXELS = 3000000, BANDS = 16 };
static float gains[BANDS];

HOT void darken(float *image, int fixed)
{
	if (fixed)
		for (long pixel = 0; pixel < PIXELS; pixel++)
			for (int band = 0; band < BANDS; band++)
				image[pixel * BANDS + band] *= gains[band];
	else
		for (int band = 0; band < BANDS; band++)
			for (long pixel = 0; pixel < PIXELS; pixel++)
				image[pixel * BANDS + band] *= gains[band];
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	float *image = malloc(sizeof *image * PIXELS * BANDS);
	for (long i = 0; i < (long)PIXELS * BANDS; i++)
		image[i] = 1 + (i & 63);
	for (int band = 0; band < BANDS; band++)
		gains[band] = 1 - 0.001f * band;
	for (int step = 0; step < 12; step++)
		darken(image, fixed);
	printf("%.4f\n", image[21]);
}

/*
 * cause: dependency, hot: evaluate, flags: -O2 -fno-tree-vectorize
 * A long polynomial is evaluated at one point after another. The fix advances eight points together.
 */
#include "pair.h"

#include <stdio.h>

enum { DEGREE = 400, POINTS = 256, TOGETHER = 8 };
static double coefficients[DEGREE], x[POINTS], y[POINTS];

HOT void evaluate(int fixed)
{
	if (fixed)
		for (int p = 0; p < POINTS; p += TOGETHER) {
			double values[TOGETHER] = {0};
			for (int k = 0; k < DEGREE; k++)
#pragma GCC unroll 8
				for (int lane = 0; lane < TOGETHER; lane++)
					values[lane] = values[lane] * x[p + lane] + coefficients[k];
			for (int lane = 0; lane < TOGETHER; lane++)
				y[p + lane] = values[lane];
		}
	else
		for (int p = 0; p < POINTS; p++) {
			double value = 0;
			for (int k = 0; k < DEGREE; k++)
				value = value * x[p] + coefficients[k];
			y[p] = value;
		}
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	for (int k = 0; k < DEGREE; k++)
		coefficients[k] = 1.0 / (k + 1);
	for (int p = 0; p < POINTS; p++)
		x[p] = 0.5 + 0.001 * p;
	for (int step = 0; step < 8000; step++)
		evaluate(fixed);
	printf("%.6f\n", y[9]);
}

/*
 * cause: branches, hot: intersect, flags: -O2
 * Two sorted lists of random neighbours are intersected by a three-way test. The fix advances by arithmetic.
 */
#include "pair.h"

#include <stdio.h>
#include <stdlib.h>

enum { N = 100000 };
static int left[N], right[N];

HOT long intersect(int fixed)
{
	long common = 0, i = 0, j = 0;
	if (fixed)
		while (i < N && j < N) {
			int a = left[i], b = right[j];
			common += a == b;
			i += a <= b;
			j += b <= a;
		}
	else
		while (i < N && j < N) {
			if (left[i] < right[j])
				i++;
			else if (right[j] < left[i])
				j++;
			else
				common++, i++, j++;
		}
	return common;
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	long total = 0;
	for (int i = 1; i < N; i++) {
		left[i] = left[i - 1] + 1 + rand() % 4;
		right[i] = right[i - 1] + 1 + rand() % 4;
	}
	for (int step = 0; step < 1500; step++)
		total += intersect(fixed);
	printf("%ld\n", total);
}

/*
 * cause: system_calls, hot: *write*, flags: -O2
 * Each sample is written by a system call of its own. The fix writes 512 at a time.
 */
#include "pair.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SAMPLES = 512 };

HOT void save(int file, const double *samples, int at_once)
{
	for (int i = 0; i < SAMPLES; i += at_once)
		if (write(file, samples + i, at_once * sizeof *samples) < 0)
			abort();
}

int main(int argc, char **argv)
{
	bool fixed = asks_for_fix(argc, argv);
	static double samples[SAMPLES];
	int file = open("/dev/null", O_WRONLY);
	for (int step = 0; step < 20000; step++) {
		for (int i = 0; i < SAMPLES; i++)
			samples[i] += 0.25 * i;
		save(file, samples, fixed ? SAMPLES : 1);
	}
	printf("%.1f\n", samples[3]);
}

// A triad in DRAM of about 0.3 s, as it is and with two regressions: `gated same|traffic|flops 1`.
#include <stdint.h>

#include "workload.h"

enum { LENGTH = 1 << 23, PASSES = 20 };

static double a[LENGTH], b[LENGTH], c[LENGTH];

KERNEL void fill(void)
{
	for (long i = 0; i < LENGTH; i++)
		a[i] = b[i] = c[i] = 1;
	keep(a), keep(b), keep(c);
}

KERNEL void triad(void)
{
	for (long i = 0; i < LENGTH; i++)
		a[i] = b[i] + 3 * c[i];
	keep(a);
}

// The triad's traffic without its flops.
KERNEL void choose(long length)
{
	for (long i = 0; i < length; i++) {
		uint64_t left, right;
		memcpy(&left, &b[i], sizeof(left));
		memcpy(&right, &c[i], sizeof(right));
		left &= right;
		memcpy(&a[i], &left, sizeof(left));
	}
	keep(a);
}

// Flops without traffic.
KERNEL void spin(long flops)
{
	static double block[1024];
	for (long done = 0; done < flops; done += 1024) {
		for (int i = 0; i < 1024; i++)
			block[i] += 1;
		keep(block);
	}
}

static void same(double scale)
{
	fill();
	for (long pass = 0; pass < scaled(scale, PASSES); pass++)
		triad();
}

static void more_traffic(double scale)
{
	same(scale);
	// fill() moves as much as one and a half passes.
	long extra = (long)(0.1 * ((double)scaled(scale, PASSES) + 1.5) * LENGTH);
	for (; extra > 0; extra -= LENGTH)
		choose(extra < LENGTH ? extra : LENGTH);
}

static void more_flops(double scale)
{
	same(scale);
	spin(2 * scaled(scale, PASSES) * LENGTH / 10);
}

int main(int argc, char **argv)
{
	static const struct workload workloads[] = {
		{"same", same}, {"traffic", more_traffic}, {"flops", more_flops}};
	return run_named(argc, argv, workloads, sizeof(workloads) / sizeof(workloads[0]));
}

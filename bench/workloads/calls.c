// Branchy, call-heavy workloads.
#include <math.h>
#include <search.h>

#include "workload.h"

static unsigned next_random(void)
{
	static unsigned state = 1;
	state = state * 1664525 + 1013904223;
	return state >> 8;
}

static void math_library(double scale)
{
	double sum = 0;
	for (long i = 1; i < scaled(scale, 40000000); i++)
		sum += log((double)i) * cos(1e-6 * (double)i) + exp(-1e-7 * (double)i);
	printf("%g\n", sum);
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void sort(double scale)
{
	static int values[100000];
	for (long r = 0; r < scaled(scale, 100); r++) {
		for (size_t i = 0; i < sizeof(values) / sizeof(values[0]); i++)
			values[i] = (int)next_random();
		qsort(values, sizeof(values) / sizeof(values[0]), sizeof(values[0]), compare_ints);
	}
}

KERNEL long fibonacci(int n)
{
	long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	keep(&n);
	return sum;
}

static void recursion(double scale)
{
	long sum = 0;
	for (long r = 0; r < scaled(scale, 200); r++)
		sum += fibonacci(30);
	printf("%ld\n", sum);
}

static int compare_keys(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

static void tree(double scale)
{
	void *root = NULL;
	for (long r = 0; r < scaled(scale, 4000000); r++) {
		void *key = (void *)(size_t)(next_random() % 50000 + 1);
		if (!tdelete(key, &root, compare_keys))
			tsearch(key, &root, compare_keys);
	}
}

static void formatting(double scale)
{
	double sum = 0;
	for (long i = 0; i < scaled(scale, 2500000); i++) {
		char text[32];
		snprintf(text, sizeof(text), "%.9g", (double)i / 7);
		sum += strtod(text, NULL);
	}
	printf("%g\n", sum);
}

int main(int argc, char **argv)
{
	static const struct workload workloads[] = {
		{"libm", math_library}, {"qsort", sort},        {"recursion", recursion},
		{"tree", tree},         {"printf", formatting},
	};
	return run_named(argc, argv, workloads, sizeof(workloads) / sizeof(workloads[0]));
}

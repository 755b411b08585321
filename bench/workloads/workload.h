// The benchmark's programs are run as `PROGRAM NAME SCALE`. At scale 1 a workload takes a second or two.
// One with a closed form for its DRAM traffic prints "dram BYTES".
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) static

struct workload {
	const char *name;
	void (*run)(double scale);
};

static inline long scaled(double scale, long count)
{
	long result = (long)(scale * (double)count);
	return result > 0 ? result : 1;
}

// Keeps the compiler from dropping or merging the work on `data`.
static inline void keep(const void *data)
{
	__asm__ volatile("" : : "r"(data) : "memory");
}

static inline int run_named(int argc, char **argv, const struct workload *workloads, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (argc == 1) {
			puts(workloads[i].name);
		} else if (strcmp(argv[1], workloads[i].name) == 0) {
			workloads[i].run(argc > 2 ? strtod(argv[2], NULL) : 1);
			return 0;
		}
	}
	return argc != 1;
}

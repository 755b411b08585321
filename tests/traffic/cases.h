// What the programs with closed forms share. `PROGRAM CASE` runs a case, and prints the DRAM bytes that it
// moves under a last cache of CACHE bytes. A store that misses moves its line twice: in, and later out.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE = 64, PAGE = 4096, MIB = 1 << 20, CACHE = 4 * MIB };

#define KERNEL static __attribute__((noinline))

struct traffic_case {
	const char *name;
	double (*run)(void);
};

static inline char *map_anonymous(long bytes, int flags)
{
	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
	if (memory == MAP_FAILED)
		abort();
	return memory;
}

// The kernel gives it pages of its own, so the program has moved nothing yet.
static inline char *new_array(long bytes)
{
	return map_anonymous(bytes, MAP_PRIVATE | MAP_POPULATE);
}

KERNEL void load_lines(const char *array, long bytes, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (long i = 0; i < bytes; i += LINE)
			(void)*(const volatile char *)(array + i);
}

KERNEL void store_lines(char *array, long bytes, int passes)
{
	for (int pass = 0; pass < passes; pass++)
		for (long i = 0; i < bytes; i += LINE)
			*(volatile char *)(array + i) = 1;
}

// `cases` ends with an empty one.
static inline int run_case(const struct traffic_case *cases, const char *name)
{
	for (; name && cases->name; cases++)
		if (strcmp(cases->name, name) == 0)
			return printf("%.0f\n", cases->run()) < 0;
	return 1;
}

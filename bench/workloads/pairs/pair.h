// A program of a pair runs its slow code, or its fixed code if its argument is "fixed".
#pragma once

#include <stdbool.h>
#include <string.h>

// GCC would otherwise move a call that gives the same result each time out of its loop.
#if __has_attribute(noipa)
#define HOT __attribute__((noipa))
#else
#define HOT __attribute__((noinline))
#endif

static inline bool asks_for_fix(int argc, char **argv)
{
	return argc > 1 && strcmp(argv[1], "fixed") == 0;
}

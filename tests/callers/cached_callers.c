// Three callers of one kernel move the same bytes from L3, and a fourth stays in L1.
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))
#include "third_party/kernels.h"

enum { LARGE = 1 << 18, SMALL = 512, PASSES = 400 };

static double *values;

#define CALLER(name, count, repeats)                \
	KEEP void name(void)                        \
	{                                           \
		for (int i = 0; i < (repeats); i++) \
			scale(values, count);       \
		values[0] = 1;                      \
	}

CALLER(first, LARGE, 1)
CALLER(second, LARGE, 1)
CALLER(third, LARGE, 1)
CALLER(in_l1, SMALL, LARGE / SMALL / 4)

int main(void)
{
	values = memset(malloc(LARGE * sizeof(double)), 0x3f, LARGE * sizeof(double));
	for (int pass = 0; pass < PASSES; pass++) {
		first();
		second();
		third();
		in_l1();
	}
	return 0;
}

// `products 1`, `products 2` and `products 3` compute A = B*C, A = B*C*C and A = B*C*C*C on arrays far larger
// than any cache. Each element costs two loads and a store, 24 bytes, so the core intensities are 1/24, 2/24
// and 3/24. DRAM moves 32 bytes, because a line of A is fetched before it is written. All three take the same
// time: the extra multiplications are free while the core waits for memory.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef double pair __attribute__((vector_size(2 * sizeof(double))));

enum { PAIRS = 8 << 20, PASSES = 60 };

// On huge pages, so that page faults take little of the run.
static pair *new_array(void)
{
	pair *array = aligned_alloc(2 << 20, PAIRS * sizeof(pair));
	if (!array) {
		perror("products");
		exit(1);
	}
	madvise(array, PAIRS * sizeof(pair), MADV_HUGEPAGE);
	return array;
}

static inline void multiply(pair *a, const pair *b, const pair *c, int factors)
{
	for (size_t i = 0; i < PAIRS; i++) {
		// Without `volatile`, a compiler may load C again for each multiplication.
		pair factor = *(const volatile pair *)&c[i];
		pair product = b[i];
		for (int k = 0; k < factors; k++)
			product *= factor;
		*(volatile pair *)&a[i] = product;
	}
}

int main(int argc, char **argv)
{
	long factors = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	if (factors < 1 || factors > 3) {
		fputs("usage: products 1|2|3\n", stderr);
		return 2;
	}
	pair *a = new_array(), *b = new_array(), *c = new_array();
	for (size_t i = 0; i < PAIRS; i++) {
		b[i] = (pair){1, 2};
		c[i] = (pair){3, 4};
	}
	// Constant arguments give each product a loop of its own.
	for (int pass = 0; pass < PASSES; pass++) {
		if (factors == 1)
			multiply(a, b, c, 1);
		else if (factors == 2)
			multiply(a, b, c, 2);
		else
			multiply(a, b, c, 3);
	}
	free(a);
	free(b);
	free(c);
	return 0;
}

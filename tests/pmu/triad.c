// a = b + 3 c over arrays far larger than a cache. Usage: triad ELEMENTS PASSES
// An element costs 2 flops and 32 bytes of DRAM traffic: three lines fetched and one written back.
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	size_t count = strtoul(argv[1], NULL, 10);
	double *a = malloc(3 * count * sizeof(double)), *b = a + count, *c = b + count;
	if (!a)
		return 1;
	for (size_t i = 0; i < count; i++)
		b[i] = c[i] = 1;
	for (long pass = strtol(argv[2], NULL, 10); pass > 0; pass--) {
		for (size_t i = 0; i < count; i++)
			a[i] = b[i] + 3 * c[i];
		__asm__ volatile("" : : "r"(a) : "memory");
	}
	free(a);
	return 0;
}

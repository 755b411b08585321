// The C library's sort, on random numbers.
#include "../workload.h"

enum { COUNT = 2500000 };

static int compare(const void *left, const void *right)
{
	long a = *(const long *)left, b = *(const long *)right;
	return (a > b) - (a < b);
}

int main(void)
{
	static long numbers[COUNT];
	for (long i = 0; i < COUNT; i++)
		numbers[i] = random();
	qsort(numbers, COUNT, sizeof(*numbers), compare);
	keep(numbers);
}

// build: gcc -O2 -D_GNU_SOURCE -fPIE -pie $src -o $out
// expect: flops=1000000 exit=0 incomplete=1
// A program that maps memory over the translator's tables runs on natively.
#include "hazard.h"

int main(void)
{
	enum { MEGABYTE = 1 << 20 };
	work(1000000);
	char *low = mmap((void *)MEGABYTE, MEGABYTE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memset(low, 1, MEGABYTE);
	SAY("%d\n", low[100]);
}

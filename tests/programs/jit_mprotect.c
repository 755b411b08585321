// build: gcc -O2 $src -o $out
// expect: flops=15000000 fp64=9000000 fp32=6000000 exit=0
// A W^X JIT recompiles a loop at the same address 300 times, flipping the page with mprotect.
//
// The generations cycle through addsd, addpd (2000 iterations each) and addps (1000 iterations).
// Each kind has 50 generations of 10 instructions and 50 of 20.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

typedef double v2 __attribute__((vector_size(16)));
typedef float v4 __attribute__((vector_size(16)));
static unsigned char *at;
#define EMIT(s) (memcpy(at, s, sizeof s - 1), at += sizeof s - 1)

int main(void)
{
	unsigned char *code = mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long n64 = 0, n32 = 0;
	for (int g = 0; g < 300; g++) {
		if (mprotect(code, 4096, PROT_READ | PROT_WRITE))
			return 1;
		at = code;
		for (int i = 0; i < 10 * (1 + g / 3 % 2); i++)
			if (g % 3 == 0)
				EMIT("\xf2\x0f\x58\xc1"); // addsd %xmm1, %xmm0
			else if (g % 3 == 1)
				EMIT("\x66\x0f\x58\xc1"); // addpd
			else
				EMIT("\x0f\x58\xc1\x90"); // addps; nop
		EMIT("\x48\xff\xcf\x75");                 // dec %rdi; jnz code
		*at = code - (at + 1), at++;
		EMIT("\xc3");
		if (mprotect(code, 4096, PROT_READ | PROT_EXEC))
			return 1;
		if (g % 3 < 2) {
			v2 r = ((v2(*)(long, v2, v2))code)(2000, (v2){0}, (v2){1, 1});
			n64 += (long)r[0] + (long)r[1];
		} else {
			v4 r = ((v4(*)(long, v4, v4))code)(1000, (v4){0}, (v4){1, 1, 1, 1});
			for (int i = 0; i < 4; i++)
				n32 += (long)r[i];
		}
	}
	printf("fp64=%ld fp32=%ld\n", n64, n32);
	return 0;
}

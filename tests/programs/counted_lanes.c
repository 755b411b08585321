// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=0 loaded=1020000000 stored=720000000 exit=0 needs=avx2
// Gathers, masked moves and string instructions move only their active bytes, also when signals interrupt
// them.
//
// 2000000 iterations load 3 gathered and 3 masked doubles, and store 3: 96000000 and 48000000 bytes.
// 10500 iterations copy 64000 bytes, and scan 24000: 924000000 and 672000000.
#include "hazard.h"

static void tick(int number, siginfo_t *info, void *context)
{
}

int main(void)
{
	static const int64_t mask[4] = {-1, 0, -1, -1}, indices[4] = {5, 1L << 50, 2, 9};
	static char from[64000], to[64000];
	from[23999] = 1;
	handle(SIGALRM, tick, 0);
	alarm_every(200);
	__asm__ volatile("vmovdqu %1, %%ymm0; vmovdqu %2, %%ymm1; mov $2000000, %%ecx\n"
			 "1: vmovdqa %%ymm0, %%ymm2; vgatherqpd %%ymm2, (%0,%%ymm1,8), %%ymm3\n"
			 "vmaskmovpd (%0), %%ymm0, %%ymm3; vmaskmovpd %%ymm3, %%ymm0, 128(%0)\n"
			 "dec %%ecx; jnz 1b; vzeroupper"
			 :
			 : "r"(to), "m"(mask), "m"(indices)
			 : "rcx", "xmm0", "xmm1", "xmm2", "xmm3", "memory");
	for (int i = 0; i < 10500; i++) {
		void *source = from, *destination = to;
		size_t left = sizeof(from) / 8;
		__asm__ volatile("rep movsq" : "+S"(source), "+D"(destination), "+c"(left) : : "memory");
		destination = to, left = SIZE_MAX;
		__asm__ volatile("repe scasq" : "+D"(destination), "+c"(left) : "a"(0L) : "memory", "cc");
	}
	alarm_every(0);
}

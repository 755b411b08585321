// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=6000 fp64=2000 fp32=4000 exit=0
// Rewritten code faults at the same place each time, and what follows the fault must not count.
//
// 2000 generations run one addpd or addps, in turn.
#include "hazard.h"

static sigjmp_buf back;

static void recover(int number, siginfo_t *info, void *context)
{
	siglongjmp(back, 1);
}

int main(void)
{
	// addpd %xmm0, %xmm0; mov (%rdi), %eax; addpd %xmm0, %xmm0; ret
	static uint8_t code[] = {0x66, 0x0f, 0x58, 0xc0, 0x8b, 0x07, 0x66, 0x0f, 0x58, 0xc0, 0xc3};
	uint8_t *page = map_memory(4096, PROT_READ | PROT_WRITE | PROT_EXEC);
	handle(SIGSEGV, recover, 0);
	for (volatile int generation = 0; generation < 2000; generation++) {
		code[0] = code[6] = generation % 2 ? 0x66 : 0x90;
		memcpy(page, code, sizeof(code));
		if (!sigsetjmp(back, 1))
			((void (*)(void *, double))page)(NULL, 0);
	}
}

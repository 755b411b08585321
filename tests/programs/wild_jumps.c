// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=400000 exit=0
// Calls to addresses that hold no code fault there, with the caller's return address on the stack.
//
// 100 rounds x 4 calls x 1000.
#include "hazard.h"

static sigjmp_buf back;
static uintptr_t target;
static long wrong;

static void recover(int number, siginfo_t *info, void *context)
{
	wrong += (uintptr_t)REGISTER(context, RIP) != target || (uintptr_t)info->si_addr != target;
	siglongjmp(back, 1);
}

int main(void)
{
	handle(SIGSEGV, recover, 0);
	uintptr_t targets[] = {0, UINTPTR_MAX, (uintptr_t)&wrong, (uintptr_t)map_memory(4096, PROT_NONE)};
	for (volatile int i = 0; i < 400; i++) {
		target = targets[i % 4];
		if (!sigsetjmp(back, 1))
			((void (*)(void))target)();
		work(1000);
	}
	SAY("wrong=%ld\n", wrong);
}

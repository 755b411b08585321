// build: gcc -O2 -D_GNU_SOURCE -pthread $src -o $out
// expect: flops=20000 exit=0
// A thread spins in generated code until another one patches the jump away.
//
// 20 rounds x 1000.
#include "hazard.h"

static uint8_t *page;

static void *spin(void *unused)
{
	((void (*)(void))page)();
	work(1000);
	return NULL;
}

int main(void)
{
	page = map_memory(4096, PROT_READ | PROT_WRITE | PROT_EXEC);
	for (int round = 0; round < 20; round++) {
		memcpy(page, "\xeb\xfe\xc3", 3); // 1: jmp 1b; ret
		mprotect(page, 4096, PROT_READ | PROT_EXEC | (round % 2 ? PROT_WRITE : 0));
		pthread_t thread = start_thread(spin);
		usleep(1000);
		mprotect(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
		__atomic_store_n(page + 1, 0, __ATOMIC_RELEASE);
		pthread_join(thread, NULL);
	}
}

// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=40000000 exit=0
// A timer's handler switches between coroutines, so its frames return in another order than they were made.
//
// 4 coroutines x 10000000.
#include "hazard.h"

enum { COROUTINES = 4, STACK_BYTES = 1 << 17 };
static ucontext_t scheduler, coroutines[COROUTINES];
static volatile int current, finished[COROUTINES];

static void preempt(int number, siginfo_t *info, void *context)
{
	swapcontext(&coroutines[current], &scheduler);
}

static void body(void)
{
	mask_signal(SIG_UNBLOCK, SIGALRM);
	work(10000000);
	mask_signal(SIG_BLOCK, SIGALRM);
	finished[current] = 1;
}

int main(void)
{
	mask_signal(SIG_BLOCK, SIGALRM);
	handle(SIGALRM, preempt, 0);
	for (int i = 0; i < COROUTINES; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
		coroutines[i].uc_link = &scheduler;
		makecontext(&coroutines[i], body, 0);
	}
	alarm_every(200);
	for (int left = COROUTINES; left; current = (current + 1) % COROUTINES) {
		if (finished[current])
			continue;
		swapcontext(&scheduler, &coroutines[current]);
		left -= finished[current];
	}
	SAY("done\n");
}

// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=10000 exit=139
// The stack runs out in a call, or when a signal's frame is pushed; a handler on another stack recovers.
//
// 10 overflows x 1000. The last has no handler.
#include "hazard.h"

static sigjmp_buf back;
static volatile int signals_itself;

static void recover(int number, siginfo_t *info, void *context)
{
	work(1000);
	siglongjmp(back, 1);
}

static void ignore(int number, siginfo_t *info, void *context)
{
}

static void descend(void)
{
	volatile char frame[1000];
	frame[0] = 0;
	if (signals_itself)
		kill(getpid(), SIGUSR1);
	if (!frame[0])
		descend();
	frame[1] = 0;
}

int main(void)
{
	setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 18, 1 << 18});
	use_alternate_stack();
	handle(SIGSEGV, recover, SA_ONSTACK);
	handle(SIGUSR1, ignore, 0);
	for (volatile int i = 0; i < 10; i++) {
		signals_itself = i % 2;
		if (!sigsetjmp(back, 1))
			descend();
	}
	SAY("recovered\n");
	signal(SIGSEGV, SIG_DFL);
	descend();
}

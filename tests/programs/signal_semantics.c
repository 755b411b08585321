// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=13000 exit=138
// Nesting, sigsuspend, ppoll, the order of real-time signals, SA_RESETHAND, and which calls restart.
//
// 13 handlers x 1000.
#include "hazard.h"

#include <poll.h>

static int ends[2];

static void report(int number, siginfo_t *info, void *context)
{
	uint64_t mask = 0, saved;
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof(mask));
	memcpy(&saved, &((ucontext_t *)context)->uc_sigmask, sizeof(saved));
	SAY("signal %d code %d value %d mask %lx saved %lx\n", number, info->si_code,
	    info->si_code == SI_QUEUE ? info->si_value.sival_int : 0, mask, saved);
	work(1000);
}

static void nest(int number, siginfo_t *info, void *context)
{
	static int depth;
	stack_t stack;
	sigaltstack(NULL, &stack);
	SAY("depth %d stack flags %d\n", depth, stack.ss_flags);
	if (++depth < 3)
		raise(number);
	report(number, info, context);
}

static void feed(int number, siginfo_t *info, void *context)
{
	write(ends[1], "x", 1);
}

static void read_until_alarm(int flags)
{
	char byte;
	pipe(ends);
	handle(SIGALRM, flags ? feed : (void (*)(int, siginfo_t *, void *))(void *)getpid, flags);
	alarm_every(2000);
	long result = read(ends[0], &byte, 1);
	alarm_every(0);
	SAY("read %ld\n", result);
}

int main(void)
{
	sigset_t none, all;
	sigemptyset(&none);
	sigfillset(&all);
	use_alternate_stack();
	handle(SIGUSR2, nest, SA_NODEFER | SA_ONSTACK);
	raise(SIGUSR2);

	sigprocmask(SIG_SETMASK, &all, NULL);
	for (int i = 0; i < 6; i++) {
		handle(SIGRTMIN + i % 3, report, 0);
		sigqueue(getpid(), SIGRTMIN + 2 - i % 3, (union sigval){.sival_int = i});
	}
	sigprocmask(SIG_SETMASK, &none, NULL);

	handle(SIGHUP, report, 0);
	handle(SIGINT, report, 0);
	sigprocmask(SIG_SETMASK, &all, NULL);
	raise(SIGINT);
	raise(SIGHUP);
	SAY("sigsuspend %d\n", sigsuspend(&none));
	raise(SIGINT);
	SAY("ppoll %d\n", ppoll(NULL, 0, NULL, &none));
	sigprocmask(SIG_SETMASK, &none, NULL);

	read_until_alarm(SA_RESTART);
	read_until_alarm(0);
	handle(SIGUSR1, report, SA_RESETHAND);
	raise(SIGUSR1);
	raise(SIGUSR1);
}

// build: gcc -O2 -D_GNU_SOURCE -pthread $src -o $out
// expect: flops=80000 exit=0
// Another thread keeps the queue of real-time signals full, and each must arrive once and in order.
//
// 8000 signals x 10.
#include "hazard.h"

enum { SIGNALS = 8000 };
static volatile int received, out_of_order;
static pthread_t receiver;

static void receive(int number, siginfo_t *info, void *context)
{
	out_of_order += info->si_value.sival_int != received++;
	work(10);
}

static void *flood(void *unused)
{
	for (int i = 0; i < SIGNALS; i++)
		while (pthread_sigqueue(receiver, SIGRTMIN, (union sigval){.sival_int = i}))
			;
	return NULL;
}

int main(void)
{
	// The limit is on all that the user has queued, in any process.
	struct rlimit limit;
	getrlimit(RLIMIT_SIGPENDING, &limit);
	limit.rlim_cur = 2000;
	setrlimit(RLIMIT_SIGPENDING, &limit);
	handle(SIGRTMIN, receive, 0);
	receiver = pthread_self();
	pthread_t sender = start_thread(flood);
	while (received < SIGNALS)
		getppid();
	pthread_join(sender, NULL);
	SAY("out_of_order=%d\n", out_of_order);
}

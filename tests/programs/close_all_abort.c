// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=16000000 fp32=16000000 exit=134
// Daemon-style start (close every descriptor, chdir, block all signals), more work, then abort() with a
// handler that returns.
//
// Four pieces of 4000000 flops; the last runs in the SIGABRT handler with no descriptor open.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

typedef float v4 __attribute__((vector_size(16)));
static v4 acc;

static long work(void)
{
	v4 one = {1, 1, 1, 1};
	long n = 500000;
	asm volatile("1: maxps %2, %0; addps %2, %0; dec %1; jnz 1b" : "+x"(acc), "+r"(n) : "x"(one) : "cc");
	return (long)acc[2];
}
static void aborted(int sig)
{
	if (work() != 2000001)
		_exit(1);
}
int main(void)
{
	sigset_t all, now;
	int closed_again = 0, blocked = 0;
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	signal(SIGABRT, aborted);
	long a = work();
	for (int fd = 0; fd < 1024; fd++)
		if (fd != 1)
			close(fd);
	closefrom(2);
	if (chdir("/"))
		return 1;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, 0);
	long b = work();
	int f0 = open("/dev/null", O_RDWR), f1 = dup(f0), f2 = dup(f0);
	for (int fd = 4; fd < 1024; fd++)
		closed_again += close(fd) == 0;
	sigprocmask(SIG_SETMASK, 0, &now);
	for (int s = 1; s < 32; s++)
		blocked += sigismember(&now, s);
	printf("work=%ld,%ld fds=%d,%d,%d still_open=%d blocked=%d\n", a, b, f0, f1, f2, closed_again,
	       blocked);
	fflush(stdout);
	closefrom(0);
	work();
	// Since glibc 2.41, abort() does not unblock the signal for a handler.
	sigdelset(&all, SIGABRT);
	sigprocmask(SIG_SETMASK, &all, 0);
	abort();
}

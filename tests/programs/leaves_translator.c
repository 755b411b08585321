// build: gcc -O2 -D_GNU_SOURCE -pthread $src -o $out
// expect: flops=2000000 exit=0 incomplete=1
// Children that use %gs or restrict their system calls run on natively, with their handlers and threads.
//
// Each of two children does 1000000 before it leaves.
#include "hazard.h"

#include <asm/prctl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

static int ends[2];

static void greet(int number, siginfo_t *info, void *context)
{
	SAY("signal %d\n", number);
}

static void *wait_for_byte(void *unused)
{
	char byte;
	SAY("read %zd\n", read(ends[0], &byte, 1));
	raise(SIGUSR1);
	return NULL;
}

static void use_gs(void)
{
	static long value = 42;
	long loaded;
	pipe(ends);
	handle(SIGUSR1, greet, 0);
	pthread_t thread = start_thread(wait_for_byte);
	usleep(2000);
	syscall(SYS_arch_prctl, ARCH_SET_GS, &value);
	raise(SIGUSR1);
	__asm__ volatile("mov %%gs:0, %0" : "=r"(loaded));
	SAY("%ld\n", loaded);
	write(ends[1], "x", 1);
	pthread_join(thread, NULL);
}

static void enter_sandbox(void)
{
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
	work(5000000);
	write(STDOUT_FILENO, "confined\n", 9);
}

int main(void)
{
	for (int i = 0; i < 2; i++) {
		pid_t child = fork();
		if (!child) {
			work(1000000);
			(i ? enter_sandbox : use_gs)();
			syscall(SYS_exit, 0);
		}
		SAY("child %d\n", wait_for(child));
	}
}

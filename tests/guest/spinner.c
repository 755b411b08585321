// Usage: spinner INSTRUCTIONS [thread|child|exec|kernel|calls]
// Runs that many instructions, and as many again in a thread, in a child or after an exec. With `kernel`, it
// then has the kernel clear memory for it. With `calls`, it runs three times as many again under thrice().
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

static uint64_t instructions;

// QEMU may not signal an overflow until the PMU is next written to, which can be milliseconds later. A
// context switch writes to it, so sleeping here keeps the caller's last sample out of the code that follows.
static inline __attribute__((always_inline)) void flush_overflows(void)
{
	static const struct timespec pause = {.tv_nsec = 100000};
	__asm__ volatile("mov x0, %0; mov x1, xzr; mov x8, %1; svc 0"
			 :
			 : "r"(&pause), "i"(SYS_nanosleep)
			 : "x0", "x1", "x8", "memory");
}

static __attribute__((noinline)) void *work(void *unused)
{
	spin(instructions);
	flush_overflows();
	return unused;
}

static __attribute__((noinline)) int thrice(void)
{
	for (int i = 0; i < 3; i++)
		work(NULL);
	return 0;
}

static int work_in_thread(void)
{
	pthread_t thread;
	return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}

static int work_in_child(void)
{
	if (fork() != 0)
		return wait(NULL) < 0;
	work(NULL);
	return 0;
}

static int work_in_kernel(void)
{
	enum { READS = 100 };
	static char buffer[1 << 20];
	int zeros = open("/dev/zero", O_RDONLY);
	for (int i = 0; i < READS; i++)
		if (zeros < 0 || read(zeros, buffer, sizeof(buffer)) < 0)
			return 1;
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	instructions = strtoull(argv[1], NULL, 10);
	const char *mode = argc > 2 ? argv[2] : "";
	work(NULL);
	if (strcmp(mode, "thread") == 0)
		return work_in_thread();
	if (strcmp(mode, "child") == 0)
		return work_in_child();
	if (strcmp(mode, "calls") == 0)
		return thrice();
	if (strcmp(mode, "kernel") == 0)
		return work_in_kernel();
	if (strcmp(mode, "exec") == 0)
		return execl("/proc/self/exe", argv[0], argv[1], NULL);
	return 0;
}

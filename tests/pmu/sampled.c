// Page faults, which the software event table counts as flops, and plain computing, in known functions.
// Usage: sampled [threads|children|deep|overflow]. With a mode it only computes.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE static __attribute__((noinline, used))
enum { PAGES = 500, ROUNDS = 120, DEEP_BYTES = 100000 };

static volatile int sink;

SEPARATE void touch(int times)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = PAGES * page;
	for (int time = 0; time < times; time++) {
		char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (bytes == MAP_FAILED)
			abort();
		madvise(bytes, size, MADV_NOHUGEPAGE);
		for (size_t offset = 0; offset < size; offset += page)
			((volatile char *)bytes)[offset] = 1;
		munmap(bytes, size);
	}
}

SEPARATE void thrice(void)
{
	touch(9);
	sink++;
}

// This frame realigns the stack and has no fixed size, which takes the hardest call frame information.
SEPARATE void once(void)
{
	_Alignas(64) volatile char aligned[64], varying[1 + sink % 2];
	aligned[0] = varying[0] = 3;
	touch(aligned[0]);
	sink += varying[0];
}

SEPARATE void compute(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
		for (int i = 0; i < 1000000; i++)
			sink++;
}

SEPARATE void *work(void *mode)
{
	for (int round = 0; !mode && round < ROUNDS; round++) {
		thrice();
		once();
	}
	compute();
	sink++;
	return NULL;
}

SEPARATE void deep(void)
{
	volatile char large[DEEP_BYTES];
	large[0] = 0;
	compute();
	sink += large[0];
}

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

// Stops rlprof and fills its ring with records of mappings. It then misses the start of some threads, but
// hears of their end.
static void lose_threads(void)
{
	enum { MAPPINGS = 20000, THREADS = 4 };
	cpu_set_t one_cpu = {0};
	CPU_SET(sched_getcpu(), &one_cpu);
	sched_setaffinity(0, sizeof(one_cpu), &one_cpu);
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < MAPPINGS; i++)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, sleep_on, NULL) != 0)
			abort();
	kill(getppid(), SIGCONT);
	usleep(300000);
	for (int i = 0; i < THREADS; i++) {
		pthread_cancel(threads[i]);
		pthread_join(threads[i], NULL);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;
	if (strcmp(mode, "threads") == 0)
		return pthread_create(&thread, NULL, work, argv[1]) || pthread_join(thread, NULL);
	if (strcmp(mode, "children") == 0 && fork() != 0)
		return wait(NULL) < 0;
	if (strcmp(mode, "overflow") == 0)
		lose_threads();
	if (strcmp(mode, "deep") == 0)
		deep();
	else
		work(argv[1]);
	return 0;
}

// build: gcc -O2 -D_GNU_SOURCE -pthread $src -o $out
// expect: flops=120000 exit=0
// Threads that spin, sleep and read are signalled by setuid(), whose signal rlprof shares, then cancelled.
//
// 20 rounds x 3 threads x (1000 in the body + 1000 in the cleanup handler).
#include "hazard.h"

#include <semaphore.h>

static sem_t started;
static int ends[2];

static void clean_up(void *unused)
{
	work(1000);
}

static void *body(void *unused)
{
	static int next;
	int kind = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED) % 3;
	char byte;
	pthread_cleanup_push(clean_up, NULL);
	work(1000);
	sem_post(&started);
	if (kind == 0)
		for (pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);;)
			;
	while (kind == 1)
		sleep(100);
	while (read(ends[0], &byte, 1) == 1)
		sem_post(&started);
	pthread_cleanup_pop(0);
	return NULL;
}

int main(void)
{
	int cancelled = 0;
	sem_init(&started, 0, 0);
	pipe(ends);
	for (int round = 0; round < 20; round++) {
		pthread_t threads[3];
		for (int i = 0; i < 3; i++)
			threads[i] = start_thread(body);
		for (int i = 0; i < 3; i++)
			while (sem_wait(&started))
				;
		if (setuid(getuid()) || setgid(getgid()))
			return 1;
		// glibc 2.41 loses a cancellation that finds the reader still in the handler of setgid().
		write(ends[1], "", 1);
		while (sem_wait(&started))
			;
		for (int i = 0; i < 3; i++) {
			void *result;
			pthread_cancel(threads[i]);
			pthread_join(threads[i], &result);
			cancelled += result == PTHREAD_CANCELED;
		}
	}
	SAY("cancelled=%d\n", cancelled);
}

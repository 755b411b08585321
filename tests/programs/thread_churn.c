// build: gcc -O2 -pthread $src -o $out
// expect: flops=12000000 fp64=12000000 exit=0
// 200 short-lived threads, joined or detached, on small stacks, working in TLS and again in a key destructor.
//
// Each thread: 25000 addpd in its body and 5000 in the destructor.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

typedef double v2 __attribute__((vector_size(16)));
static __thread v2 mine = {3, 4};
static __thread long id = -1;
static pthread_key_t key;
static sem_t done;
static _Atomic long total, bad;

static void work(long n)
{
	v2 one = {1, 1}, t;
	asm volatile("1: movapd %0, %2; addpd %3, %2; movapd %2, %0; dec %1; jnz 1b"
		     : "+m"(mine), "+r"(n), "=&x"(t)
		     : "x"(one)
		     : "cc");
}
static void last_words(void *p)
{
	work(5000);
	bad += id != (long)p;
	total += (long)mine[0] + (long)mine[1] - 7;
	sem_post(&done);
}
static void *body(void *p)
{
	bad += id != -1;
	id = (long)p;
	pthread_setspecific(key, p);
	work(25000);
	if (id % 3 == 0)
		pthread_exit(p);
	return p;
}
int main(void)
{
	long joined = 0;
	pthread_attr_t at;
	pthread_key_create(&key, last_words);
	sem_init(&done, 0, 0);
	pthread_attr_init(&at);
	pthread_attr_setstacksize(&at, 64 << 10);
	for (long wave = 0; wave < 20; wave++) {
		pthread_t t[10];
		for (long i = 0; i < 10; i++) {
			pthread_attr_setdetachstate(&at, i & 1 ? PTHREAD_CREATE_DETACHED
							       : PTHREAD_CREATE_JOINABLE);
			if (pthread_create(t + i, &at, body, (void *)(wave * 10 + i + 1)))
				return 1;
		}
		for (int i = 0; i < 10; i += 2) {
			void *r;
			pthread_join(t[i], &r);
			joined += (long)r;
		}
		for (int i = 0; i < 10; i++)
			bad += sem_wait(&done) != 0;
	}
	printf("adds=%ld joined=%ld bad=%ld main_tls=%ld,%ld\n", total, joined, bad, id, (long)mine[0]);
	return 0;
}

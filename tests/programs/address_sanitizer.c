// build: gcc -O2 -D_GNU_SOURCE -fsanitize=address,undefined -pthread $src -o $out
// expect: flops=2000000 exit=0
// A sanitizer claims fixed ranges of addresses, and at exit stops the threads with ptrace to look for leaks.
//
// 1000000 in each of two threads.
#include "hazard.h"

static void *body(void *unused)
{
	work(1000000);
	return malloc(100);
}

int main(void)
{
	void *memory;
	pthread_join(start_thread(body), &memory);
	free(memory);
	free(body(NULL));
}

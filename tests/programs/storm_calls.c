// build: gcc -O2 -D_GNU_SOURCE $src -o $out
// expect: flops=21891000 exit=0
// Signals every 50 microseconds land in calls, returns, indirect jumps, system calls and string instructions.
//
// 1000 rounds x 21891 calls of fibonacci(20), each with one addsd.
#include "hazard.h"

static long fibonacci(long n);
static long (*volatile indirect)(long) = fibonacci;

static __attribute__((noinline)) long fibonacci(long n)
{
	work(1);
	return n < 2 ? n : fibonacci(n - 1) + indirect(n - 2);
}

static void tick(int number, siginfo_t *info, void *context)
{
	__asm__ volatile("xor %%ecx, %%ecx; xor %%r11d, %%r11d" ::: "rcx", "r11");
}

int main(void)
{
	static char from[1 << 16], to[1 << 16];
	handle(SIGALRM, tick, 0);
	alarm_every(50);
	long sum = 0;
	for (int round = 0; round < 1000; round++) {
		sum += fibonacci(20) + (getppid() > 0);
		memset(from, round, sizeof(from));
		void *source = from, *destination = to;
		size_t left = sizeof(from);
		__asm__ volatile("rep movsb" : "+S"(source), "+D"(destination), "+c"(left) : : "memory");
		source = from, destination = to, left = sizeof(from) / 8;
		__asm__ volatile("repe cmpsq"
				 : "+S"(source), "+D"(destination), "+c"(left)
				 :
				 : "memory", "cc");
		sum += (long)left;
	}
	alarm_every(0);
	SAY("%ld\n", sum);
}

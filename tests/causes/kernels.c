// Each kernel is slow for one plain reason. The argument names the one to run, for 0.15 s of CPU time.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KERNEL __attribute__((noinline)) void
#define KEEP(value) __asm__ volatile("" : "+r"(value) : : "memory")

enum { FEW = 1000, LARGE_BYTES = 64 << 20, PAGE = 4096 };

static char *large;
static double doubles[FEW];
static _Alignas(64) long counters[8];

KERNEL dependency(void)
{
	for (int i = 1; i < FEW; i++)
		doubles[0] += doubles[i] * doubles[i]; // dependency
}

KERNEL divider(void)
{
	static volatile long divisor = 7;
	for (long i = 0; i < FEW; i++) {
		long rest = i % divisor; // divider
		KEEP(rest);
	}
}

KERNEL branches(void)
{
	static unsigned long state = 1;
	for (long i = 0; i < FEW; i++) {
		state = state * 6364136223846793005 + 1;
		if (state >> 63) // branches
			__asm__ volatile("nop");
	}
}

KERNEL denormals(void)
{
	for (int i = 0; i < FEW; i++) {
		double tiny = 1e-300;
		__asm__ volatile("" : "+x"(tiny));
		doubles[i] = tiny * 1e-10; // denormals
	}
}

KERNEL latency(void)
{
	static size_t line;
	for (int i = 0; i < FEW; i++)
		line = (line * 1664525 + 1013904223 + large[line * 64]) % (LARGE_BYTES / 64); // latency
}

KERNEL partial_lines(void)
{
	for (long i = 0; i < LARGE_BYTES; i += 64) {
		large[i]++; // partial_lines
		KEEP(i);
	}
}

KERNEL conflicts(void)
{
	for (long column = 0; column < 64; column++) {
		for (long row = 0; row < 64; row++) {
			large[row * PAGE + column] = 1; // conflicts
			KEEP(row);
		}
	}
}

KERNEL tlb(void)
{
	enum { PAGES = 8192 };
	for (unsigned i = 0; i < PAGES; i++) {
		unsigned long page = i * 2654435761u % PAGES;
		long byte = (unsigned char)large[(page ^ page >> 3) * (PAGE + 64)]; // tlb
		KEEP(byte);
	}
}

KERNEL sharing(void)
{
	static __thread long *own;
	static int threads;
	own = own ? own : &counters[__atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED)];
	for (int i = 0; i < FEW; i++)
		__atomic_fetch_add(own, 1, __ATOMIC_RELAXED); // sharing
}

KERNEL page_faults(void)
{
	madvise(large, LARGE_BYTES, MADV_DONTNEED);
	for (long i = 0; i < LARGE_BYTES; i += PAGE)
		large[i] = 1;
}

KERNEL system_calls(void)
{
	if (getentropy(doubles, 256) < 0)
		abort();
}

#define NAMED(kernel)           \
	{                       \
#kernel, kernel \
	}
static const struct kernel {
	const char *name;
	void (*run)(void);
} kernels[] = {NAMED(dependency), NAMED(divider),       NAMED(branches),     NAMED(denormals),
	       NAMED(latency),    NAMED(partial_lines), NAMED(conflicts),    NAMED(tlb),
	       NAMED(sharing),    NAMED(page_faults),   NAMED(system_calls), {0}};

static double cpu_seconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void *repeat(void *argument)
{
	const struct kernel *kernel = argument;
	int batch = kernel->run == partial_lines || kernel->run == page_faults ? 1 : 50;
	for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;)
		for (int i = 0; i < batch; i++)
			kernel->run();
	return NULL;
}

int main(int argc, char **argv)
{
	const struct kernel *kernel = kernels;
	while (argc > 1 && kernel->name && strcmp(kernel->name, argv[1]) != 0)
		kernel++;
	large = mmap(NULL, LARGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!kernel->name || large == MAP_FAILED)
		return 1;
	madvise(large, LARGE_BYTES, MADV_NOHUGEPAGE);
	if (kernel->run == latency || kernel->run == partial_lines || kernel->run == tlb)
		memset(large, 0, LARGE_BYTES);
	pthread_t rival;
	int has_rival = kernel->run == sharing;
	if (has_rival && pthread_create(&rival, NULL, repeat, (void *)kernel) != 0)
		return 1;
	repeat((void *)kernel);
	return has_rival ? pthread_join(rival, NULL) : 0;
}

// Programs with regions of known work. Usage: marked SCENARIO
// With -DTOUCH_PAGES a unit of work is a page fault, which the software event table counts as 1000 flops;
// otherwise it is 1000 additions.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rlprof.h"

enum { UNITS = 1000, THREADS = 3 };

static __attribute__((noinline)) void work(size_t units)
{
#ifdef TOUCH_PAGES
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = units * page;
	volatile char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)bytes, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		bytes[offset] = 1;
	munmap((void *)bytes, size);
#else
	volatile double sum = 0;
	for (size_t i = 0; i < 1000 * units; i++)
		sum += 1;
#endif
}

static void marked_work(const char *name, size_t units)
{
	rlprof_begin(name);
	work(units);
	rlprof_end(name);
}

static void recurse(int depth)
{
	rlprof_begin("recursive");
	work(UNITS / 100);
	if (depth > 1)
		recurse(depth - 1);
	rlprof_end("recursive");
}

static void nested(void)
{
	work(UNITS);
	rlprof_begin("outer");
	work(UNITS);
	for (int i = 0; i < 500; i++)
		marked_work("inner", UNITS / 250);
	rlprof_begin("overlapping");
	work(UNITS);
	rlprof_end("outer");
	work(UNITS);
	rlprof_end("overlapping");
	recurse(100);
	rlprof_begin("asleep");
	usleep(100000);
	rlprof_end("asleep");
}

static void team(void)
{
#pragma omp parallel num_threads(THREADS)
	work(UNITS);
	for (int i = 0; i < 10; i++) {
		rlprof_begin("around");
#pragma omp parallel num_threads(THREADS)
		work(UNITS / 10);
		rlprof_end("around");
#pragma omp parallel num_threads(THREADS)
		work(UNITS / 10);
	}
}

static void inside_team(void)
{
	rlprof_begin("around");
#pragma omp parallel for num_threads(THREADS) schedule(static, 1)
	for (int i = 0; i < THREADS; i++) {
		marked_work("each", UNITS);
		marked_work(i ? "others" : "first", UNITS);
	}
	rlprof_end("around");
}

static void *leaf_thread(void *unused)
{
	work(UNITS);
	return unused;
}

static void run_thread(void *(*start)(void *))
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, start, NULL) == 0)
		pthread_join(thread, NULL);
}

static void *branch_thread(void *unused)
{
	rlprof_begin("branch");
	run_thread(leaf_thread);
	rlprof_end("branch");
	return leaf_thread(unused);
}

static void family(void)
{
	rlprof_begin("root");
	run_thread(branch_thread);
	run_thread(branch_thread);
	rlprof_end("root");
}

static void processes(void)
{
	marked_work("shared", UNITS);
	for (int i = 0; i < 2; i++) {
		if (fork() == 0) {
			work(UNITS);
			marked_work("shared", UNITS);
			_exit(0);
		}
		wait(NULL);
	}
}

static void unbalanced(void)
{
	rlprof_end("never begun");
	marked_work("balanced", UNITS);
	rlprof_begin("never ended");
	work(UNITS);
}

static void killed(void)
{
	marked_work("finished", UNITS);
	rlprof_begin("never ended");
	marked_work("finished", UNITS);
	raise(SIGKILL);
}

static void odd_names(void)
{
	char name[1000] = "";
	marked_work("<a> & \"b\" \033[31m \xff", UNITS);
	marked_work(NULL, UNITS);
	marked_work(memset(name, 'x', sizeof(name) - 1), UNITS);
	name[255] = '\0';
	marked_work(memset(name, 'y', 255), UNITS);
}

static void numbered(void (*mark)(const char *), int number)
{
	char name[32];
	snprintf(name, sizeof(name), "step %d", number);
	mark(name);
}

static void too_many(void)
{
	for (int i = 0; i < 1100; i++) {
		numbered(rlprof_begin, i);
		numbered(rlprof_end, i);
	}
}

static void too_deep(void)
{
	for (int i = 0; i < 65; i++)
		numbered(rlprof_begin, i);
	work(UNITS);
	for (int i = 65; i-- > 0;)
		numbered(rlprof_end, i);
}

// Prints what a region must leave alone. The files that it opens take the numbers of any that rlprof had.
static void descriptors(void)
{
	errno = EDOM;
	marked_work("before", 1);
	printf("errno %d, next descriptor %d\n", errno, open("/dev/null", O_RDONLY));
	closefrom(3);
	int file = open("/proc/self/exe", O_RDONLY);
	while (file >= 0 && file < 1023)
		file = dup(3);
	marked_work("after", 1);
	printf("offset %ld\n", (long)lseek(3, 0, SEEK_CUR));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{"nested", nested},           {"team", team},
		{"inside_team", inside_team}, {"family", family},
		{"processes", processes},     {"unbalanced", unbalanced},
		{"killed", killed},           {"odd_names", odd_names},
		{"too_many", too_many},       {"too_deep", too_deep},
		{"descriptors", descriptors},
	};
	for (size_t i = 0; argc == 2 && i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			scenarios[i].run();
			return 0;
		}
	}
	return 2;
}

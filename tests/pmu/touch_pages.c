// Takes a known number of page faults, which the software event table counts as flops.
// Usage: touch_pages [threads|children|exec|wait|spin]
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 5000, WORKERS = 3 };

static void *touch_pages(void *unused)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = PAGES * page;
	volatile char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (bytes == MAP_FAILED)
		abort();
	madvise((void *)bytes, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		bytes[offset] = 1;
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	touch_pages(NULL);
	for (int i = 0; i < WORKERS; i++) {
		pthread_t thread;
		if (strcmp(mode, "threads") == 0 && pthread_create(&thread, NULL, touch_pages, NULL) == 0)
			pthread_join(thread, NULL);
		if (strcmp(mode, "children") == 0 && fork() == 0) {
			touch_pages(NULL);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
	if (strcmp(mode, "exec") == 0)
		execl(argv[0], argv[0], NULL);
	if (strcmp(mode, "wait") == 0) {
		puts("ready");
		fflush(stdout);
		pause();
	}
	while (strcmp(mode, "spin") == 0 && clock() < CLOCKS_PER_SEC / 5)
		for (volatile int i = 0; i < 1000000; i++)
			;
	return 0;
}

// build: gcc -O2 -D_GNU_SOURCE -pthread $src -o $out
// expect: flops=4000000 exit=0
// The program lowers its limits on memory and descriptors, and has as much room under them as it would alone.
//
// 1000000 each in a thread, a forked child, and two programs that are executed in turn.
#include "hazard.h"

static void show_room(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_AS, &limit);
	void *fits = map_memory(150 << 20, PROT_READ | PROT_WRITE),
	     *too_big = map_memory(300 << 20, PROT_NONE);
	SAY("limit %lu of %lu, fits %d, too big %d\n", limit.rlim_cur, limit.rlim_max, fits != MAP_FAILED,
	    too_big == MAP_FAILED);
	munmap(fits, 150 << 20);
	work(1000000);
}

static void *in_thread(void *unused)
{
	show_room();
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		show_room();
		return argc > 2 ? 0 : execl(argv[0], argv[0], "once", "more", NULL);
	}
	setrlimit(RLIMIT_AS, &(struct rlimit){256 << 20, 280 << 20});
	setrlimit(RLIMIT_DATA, &(struct rlimit){200 << 20, 200 << 20});
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, 8});
	pthread_join(start_thread(in_thread), NULL);
	pid_t child = fork();
	if (!child) {
		show_room();
		return 0;
	}
	wait_for(child);
	return execl(argv[0], argv[0], "again", NULL);
}

// build: gcc -O2 -D_GNU_SOURCE -pthread $src -o $out
// expect: flops=3000000 exit=7
// The main thread exits first, and the one that is left forks and then execs.
//
// 1000000 each in the thread, its child, and the new program.
#include "hazard.h"

static pthread_t main_thread;
static char *program;

static void *outlive(void *unused)
{
	pthread_join(main_thread, NULL);
	usleep(2000);
	work(1000000);
	pid_t child = fork();
	if (!child) {
		work(1000000);
		_exit(3);
	}
	SAY("child %d\n", wait_for(child));
	execl(program, program, "again", NULL);
	abort();
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		work(1000000);
		return 7;
	}
	program = argv[0];
	main_thread = pthread_self();
	start_thread(outlive);
	pthread_exit(NULL);
}

// build: gcc -O2 -D_GNU_SOURCE $src -o $out -pthread
// expect: flops=4000000 exit=0
// A child and a grandchild run code that only their ancestor has translated, long after it has replaced
// itself.
#include "hazard.h"

static __attribute__((noinline)) void step(void)
{
	work(1000000);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		// These take over any slot that was freed too early.
		for (int i = 0; i < 3; i++, usleep(60000))
			if (vfork() == 0)
				_exit(execlp("true", "true", NULL));
		while (wait(NULL) > 0)
			;
		return 0;
	}
	step();
	if (fork() != 0)
		return execl(argv[0], argv[0], "wait", NULL);
	usleep(150000);
	step();
	pid_t child = fork();
	step();
	return child ? wait_for(child) : 0;
}

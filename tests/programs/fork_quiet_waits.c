// build: gcc -O2 $src -o $out
// expect: flops=22000000 fp32=22000000 exit=3
// Forks children and grandchildren without exec; the parent's read, nanosleep and wait never see EINTR.
//
// Units of 1000000 flops: 4 before the forks (counted once), 4 children x 3, 4 grandchildren x 1, 2 after.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef float v4 __attribute__((vector_size(16)));
static v4 acc;

static void work(long units)
{
	v4 one = {1, 1, 1, 1};
	long n = units * 250000;
	asm volatile("1: addps %2, %0; dec %1; jnz 1b" : "+x"(acc), "+r"(n) : "x"(one) : "cc");
}
static int nap(long ms)
{
	return nanosleep(&(struct timespec){0, ms * 1000000}, 0) != 0;
}

int main(void)
{
	int p[2], st, interrupted = 0, codes = 0;
	long v, sum = 0, reports = 0;
	if (pipe(p))
		return 1;
	work(4);
	for (int i = 0; i < 4; i++) {
		if (fork())
			continue;
		work(2);
		pid_t g = fork();
		work(1);
		int bad = nap(10 + 15 * i);
		v = (long)acc[i];
		bad |= write(p[1], &v, sizeof v) != sizeof v;
		if (!g)
			_exit(bad ? 100 : 1);
		bad |= waitpid(g, &st, 0) != g;
		exit(bad ? 100 : 10 + i + WEXITSTATUS(st));
	}
	close(p[1]);
	interrupted += nap(35);
	for (ssize_t r; (r = read(p[0], &v, sizeof v));)
		if (r > 0)
			sum += v, reports++;
		else if (errno == EINTR)
			interrupted++;
		else
			return 2;
	while (wait(&st) > 0)
		codes += WEXITSTATUS(st);
	interrupted += errno != ECHILD;
	work(2);
	printf("reports=%ld sum=%ld codes=%d interrupted=%d own=%ld\n", reports, sum, codes, interrupted,
	       (long)acc[0]);
	return 3;
}

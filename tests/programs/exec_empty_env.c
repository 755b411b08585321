// build: gcc -O2 $src -o $out
// expect: flops=15000000 fp64=15000000 exit=42
// Changes directory, survives a failed exec, then re-executes itself twice with an emptied environment.
//
// Stage 1: 3 + 2 million flops, stage 2: 4 million, stage 3: 6 million.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern char **environ;

static long work(long flops)
{
	double x = 0, one = 1;
	long n = flops / 2;
	asm volatile("1: mulsd %2, %0; addsd %2, %0; dec %1; jnz 1b" : "+x"(x), "+r"(n) : "x"(one) : "cc");
	return (long)x;
}
int main(int argc, char **argv)
{
	char self[PATH_MAX] = "", cwd[PATH_MAX], pid[16], *none[] = {0};
	int vars = 0;
	setvbuf(stdout, 0, _IOLBF, 0);
	if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
		return 1;
	snprintf(pid, sizeof pid, "%d", getpid());
	while (environ[vars])
		vars++;
	if (argc < 4) {
		long a = work(3000000);
		if (chdir("/"))
			return 1;
		execve("/dev/null/missing", argv, none);
		int e = errno;
		printf("stage1 %ld %ld failed_exec=%s\n", a, work(2000000),
		       e == ENOTDIR ? "ENOTDIR" : "other");
		execve(self, (char *[]){"second", self, pid, "", 0}, none);
		return 1;
	}
	int second = !strcmp(argv[0], "second");
	printf("%s %ld env=%d same_exe=%d same_pid=%d last_arg='%s' cwd=%s\n", argv[0],
	       work(second ? 4000000 : 6000000), vars, !strcmp(self, argv[1]), !strcmp(pid, argv[2]), argv[3],
	       getcwd(cwd, sizeof cwd));
	if (!second)
		_exit(42);
	execve("/proc/self/exe", (char *[]){"third", self, pid, "two words", 0}, none);
	return 1;
}

// build: gcc -O2 -D_GNU_SOURCE -pthread $src -o $out
// expect: flops=1000000 exit=0
// vfork, posix_spawn, fexecve of a file and of memory, a script and raw clones, beside a thread that runs on.
//
// 10 children x 100000.
#include "hazard.h"

#include <sched.h>
#include <spawn.h>
#include <sys/sendfile.h>

static char *again[] = {"/proc/self/exe", "again", NULL};

static void *allocate_forever(void *unused)
{
	for (;; usleep(100))
		munmap(map_memory(4096, PROT_READ | PROT_EXEC), 4096);
}

static int child_body(void *unused)
{
	work(100000);
	return 5;
}

static int run_cloned(int flags)
{
	static char stack[1 << 16];
	return wait_for(clone(child_body, stack + sizeof(stack), flags, NULL));
}

static int run_descriptor(int fd)
{
	pid_t child = fork();
	if (!child)
		_exit(fexecve(fd, again, environ));
	return wait_for(child);
}

static int spawn(const char *path)
{
	pid_t child;
	int error = posix_spawn(&child, path, NULL, NULL, again, environ);
	return error ? -error : wait_for(child);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		SAY("%d arguments, last %s\n", argc, argv[argc - 1]);
		return child_body(NULL);
	}
	start_thread(allocate_forever);
	pid_t child = vfork();
	if (!child) {
		work(100000);
		execv(again[0], again);
		_exit(1);
	}
	SAY("vfork %d\n", wait_for(child));
	SAY("spawn %d\n", spawn(again[0]));
	SAY("missing %d\n", spawn("/no/such/program"));

	int script = open("script", O_WRONLY | O_CREAT | O_TRUNC, 0700);
	dprintf(script, "#!%s one argument\n", argv[0]);
	close(script);
	SAY("script %d\n", spawn("./script"));

	int file = open(argv[0], O_RDONLY | O_CLOEXEC), memory = memfd_create("copy", MFD_CLOEXEC);
	sendfile(memory, file, NULL, 1 << 30);
	SAY("file %d\n", run_descriptor(file));
	SAY("memory %d\n", run_descriptor(memory));
	const int kinds[] = {SIGCHLD, CLONE_VM, CLONE_VM | CLONE_SIGHAND | CLONE_FILES, CLONE_VFORK};
	for (int i = 0; i < 4; i++)
		SAY("clone %d\n", run_cloned(kinds[i]));
}

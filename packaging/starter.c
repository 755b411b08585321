// The tarball's bin/rlprof: a static program that starts the real one on the bundled loader and libraries.
// A program names its loader by an absolute path, so only a direct start of the loader works wherever the
// tarball is unpacked.
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "util/bundle.h"
#include "util/util.h"

__attribute__((noreturn)) static void fail(const char *path)
{
	fprintf(stderr,
		"rlprof: cannot run %s: %m; keep the unpacked directory whole, and link to bin/rlprof "
		"instead of copying it\n",
		path);
	exit(EXIT_RLPROF_ERROR);
}

static void *need_memory(void *memory)
{
	if (memory)
		return memory;
	fputs("rlprof: out of memory\n", stderr);
	exit(EXIT_RLPROF_ERROR);
}

static char *join(const char *first, const char *second)
{
	char *joined;
	return need_memory(asprintf(&joined, "%s%s", first, second) < 0 ? NULL : joined);
}

// Unlike /proc/self/exe, AT_EXECFN is there without /proc.
static char *own_directory(void)
{
	const char *started_as = (const char *)getauxval(AT_EXECFN);
	char *path = realpath(started_as, NULL);
	if (!path)
		fail(started_as);
	return dirname(path);
}

static void hide_loader_variables(void)
{
	for (char **variable = environ; *variable; variable++)
		if (strncmp(*variable, "LD_", strlen("LD_")) == 0)
			*variable = join(HIDDEN_VARIABLE_PREFIX, *variable);
}

int main(int argc, char **argv)
{
	const char *bin = own_directory();
	// The process is named after the file that was executed, so the loader has a link called rlprof.
	char *loader = join(bin, "/../lib/rlprof/bundle/rlprof");
	char *program = join(bin, "/../lib/rlprof/bundle/program");
	// The loader would split a spelled-out directory at each colon in its name.
	char *start[] = {loader, "--library-path", "$ORIGIN", "--argv0", argv[0], program};

	char **command = need_memory(calloc(ARRAY_LENGTH(start) + argc, sizeof(*command)));
	memcpy(command, start, sizeof(start));
	memcpy(command + ARRAY_LENGTH(start), argv + 1, argc * sizeof(*argv));
	hide_loader_variables();
	execv(loader, command);
	fail(loader);
}

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "util/bundle.h"
#include "util/util.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *operands, *summary;
} commands[] = {
	{"machine", command_machine, "[--force] [--sweep]", "measure or show this machine's roofs"},
	{"model", command_model, "--ghz GHZ --cores N ...", "the roofline of a machine on paper"},
	{"report", command_report, "FILE...", "show saved results or machines"},
	{"diff", command_diff, "OLD NEW", "show what changed between two results"},
	{"check", command_check, "FILE", "apply gates to a saved result"},
	{"doctor", command_doctor, "", "what can be counted here, and the fix"},
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		if (strcmp(name, commands[i].name) == 0)
			return &commands[i];
	return NULL;
}

bool is_command(const char *name)
{
	return find_command(name) != NULL;
}

void print_commands(void)
{
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		printf("  rlprof %-7s %-24s %s\n", commands[i].name, commands[i].operands,
		       commands[i].summary);
}

int main(int argc, char **argv, char **environment)
{
	bundle_restore_environment(environment);
	// A large result is parsed into millions of small blocks. With fast bins, glibc would visit each of
	// them once to free it and again to merge it with its neighbours.
	mallopt(M_MXFAST, 0);
	const struct command *command = argc > 1 ? find_command(argv[1]) : NULL;
	int status = command ? command->run(argc - 1, argv + 1) : command_run(argc, argv);
	if (fflush(stdout) == 0)
		return status;
	print_error("cannot write standard output: %s; send it elsewhere", strerror(errno));
	return EXIT_RLPROF_ERROR;
}

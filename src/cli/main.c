#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "util/util.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *operands, *summary;
} commands[] = {
	{"machine", command_machine, "[--force] [--sweep]", "measure or show this machine's roofs"},
	{"model", command_model, "--ghz GHZ --cores N ...", "the roofline of a machine on paper"},
	{NULL, NULL, NULL, NULL},
};

static void print_commands(void)
{
	for (const struct command *command = commands; command->name; command++)
		printf("  rlprof %-7s %-28s %s\n", command->name, command->operands, command->summary);
}

int main(int argc, char **argv)
{
	for (const struct command *command = commands; argc > 1 && command->name; command++)
		if (strcmp(argv[1], command->name) == 0)
			return command->run(argc - 1, argv + 1);
	print_commands();
	return EXIT_RLPROF_ERROR;
}

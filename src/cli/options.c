#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "util/util.h"

static int next(int argc, char **argv, const char *short_options, const struct option *options)
{
	int option = getopt_long(argc, argv, short_options, options, NULL);
	if (option != '?' && option != ':')
		return option;

	const char *word = argv[optind - 1];
	if (option == ':')
		print_error("%s needs a value; see 'rlprof --help'", word);
	else if (optopt && strncmp(word, "--", 2) == 0 && strchr(word, '='))
		print_error("%.*s takes no value; see 'rlprof --help'", (int)strcspn(word, "="), word);
	else if (optopt)
		print_error("unknown option -%c; options begin with two dashes, see 'rlprof --help'", optopt);
	else
		print_error("unknown or ambiguous option %s; see 'rlprof --help'", word);
	return '?';
}

int next_option(int argc, char **argv, const struct option *options)
{
	return next(argc, argv, ":h", options);
}

int next_leading_option(int argc, char **argv, const struct option *options)
{
	return next(argc, argv, "+:h", options);
}

int parse_seconds(const char *option, const char *text, double *seconds)
{
	static const double most_seconds = 1e9;
	char *end;
	*seconds = strtod(text, &end);
	if (end > text && !*end && *seconds >= 0 && *seconds <= most_seconds)
		return 0;
	print_error("%s '%s' is not a number of seconds; give one such as 30 or 0.5", option, text);
	return -1;
}

#include "cli/run_options.h"

#include <stdlib.h>
#include <string.h>

#include "cli/cache_option.h"
#include "cli/commands.h"
#include "util/util.h"

enum {
	OPTION_BACKEND = FIRST_COMMAND_OPTION,
	OPTION_CACHE,
	OPTION_DELAY,
	OPTION_DURATION,
	OPTION_EVENTS,
	OPTION_EXACT,
	OPTION_ISA,
	OPTION_FUNCTION,
	OPTION_REGION,
	OPTION_OWN,
	OPTION_SPLIT_PRECISION,
	OPTION_MACHINE,
	OPTION_REPEAT,
	OPTION_VERSION,
};

enum { MOST_REPEATS = 10000 };

static const struct option long_options[] = {
	TEXT_OPTIONS,
	REPORT_OPTIONS,
	GATING_OPTIONS,
	{"function", required_argument, NULL, OPTION_FUNCTION},
	{"region", required_argument, NULL, OPTION_REGION},
	{"own", required_argument, NULL, OPTION_OWN},
	{"backend", required_argument, NULL, OPTION_BACKEND},
	{"cache", required_argument, NULL, OPTION_CACHE},
	{"isa", required_argument, NULL, OPTION_ISA},
	{"events", required_argument, NULL, OPTION_EVENTS},
	{"exact", no_argument, NULL, OPTION_EXACT},
	{"split-precision", no_argument, NULL, OPTION_SPLIT_PRECISION},
	{"machine", required_argument, NULL, OPTION_MACHINE},
	{"repeat", required_argument, NULL, OPTION_REPEAT},
	{"delay", required_argument, NULL, OPTION_DELAY},
	{"duration", required_argument, NULL, OPTION_DURATION},
	{"help", no_argument, NULL, 'h'},
	{"version", no_argument, NULL, OPTION_VERSION},
	{0},
};

static const char usage[] =
	"Usage: rlprof [OPTIONS] [--] PROGRAM [ARGS...]\n"
	"Runs PROGRAM once, and tells on stderr whether memory or arithmetic limits "
	"it.\n\n" TEXT_OPTIONS_HELP REPORT_OPTIONS_HELP HEADLINE_OPTIONS_HELP
	"  --delay SECONDS   let it run untouched for this long before measuring\n"
	"  --duration SECONDS\n"
	"                    measure for this long, report, and let it run on\n"
	"  --own GLOB        take these source files for your own code; may be repeated\n"
	"  --repeat N        run it N times, and report the median and its range\n"
	"  --exact           run it five times, for untouched time and unsampled counts\n"
	"  --backend NAME    count with auto (the default), pmu or instrument\n"
	"  --cache L1,L2,L3  simulate these caches, such as 32K,1M,32M, not the host's\n"
	"  --isa LEVEL       show it a fixed CPU: x86-64-v2, x86-64-v3 or x86-64-v4\n"
	"  --machine FILE    use the roofs saved in FILE\n"
	"  --events DIR      read more event tables (*.json) from DIR\n"
	"  --split-precision count fp64 and fp32 apart, where counters are few\n" GATING_OPTIONS_HELP
	"  --help, --version\n\n"
	"Other commands, each with its own --help:\n";

static int parse_backend(const char *text, enum backend_choice *backend)
{
	static const char *const names[] = {"auto", "pmu", "instrument"};
	for (enum backend_choice choice = 0; choice < ARRAY_LENGTH(names); choice++) {
		if (strcasecmp(text, names[choice]) == 0) {
			*backend = choice;
			return 0;
		}
	}
	print_error("--backend '%s' is unknown; choose auto, pmu or instrument", text);
	return -1;
}

static int parse_repeat(const char *text, int *repeat)
{
	char *end;
	long count = strtol(text, &end, 10);
	if (*end || count < 1 || count > MOST_REPEATS) {
		print_error("--repeat '%s' is not a number of runs; give one from 1 to %d", text,
			    MOST_REPEATS);
		return -1;
	}
	*repeat = (int)count;
	return 0;
}

static int add_own_glob(struct run_options *options, const char *glob)
{
	size_t count = 0;
	while (options->own_globs[count])
		count++;
	if (!glob[0] || strncmp(glob, "--", 2) == 0) {
		print_error("'%s' stands where a glob should; give one after --own, such as 'src/*'", glob);
		return -1;
	}
	if (count == MOST_OWN_GLOBS) {
		print_error("--own is given over %d times; name directories, or quote the glob",
			    MOST_OWN_GLOBS);
		return -1;
	}
	options->own_globs[count] = glob;
	return 0;
}

static int parse_duration(const char *text, double *duration)
{
	if (parse_seconds("--duration", text, duration) < 0)
		return -1;
	if (*duration == 0)
		print_error("--duration 0 would measure nothing; give a longer one, or drop the option");
	return *duration > 0 ? 0 : -1;
}

static int check_stretch(struct run_options *options)
{
	if ((options->delay || options->duration) && (options->repeat > 1 || options->exact))
		print_error("--repeat and --exact need the same work in each run, which a stretch of time "
			    "does not "
			    "hold; drop them, or --delay and --duration");
	else if (options->delay && options->isa)
		print_error("after --delay the program has already seen the real CPU, so --isa cannot apply; "
			    "drop "
			    "one of the options");
	else if (options->delay && options->headline.region && options->backend == BACKEND_PMU)
		print_error("the PMU does not count regions after --delay; drop --backend pmu");
	else
		return 0;
	return -1;
}

static int take_option(struct run_options *options, int option, const char *value)
{
	switch (option) {
	case OPTION_BACKEND:
		return parse_backend(value, &options->backend);
	case OPTION_CACHE:
		return parse_cache_sizes(value, &options->caches);
	case OPTION_FUNCTION:
		options->headline.function = value;
		return headline_check(options->headline);
	case OPTION_REGION:
		options->headline.region = value;
		return headline_check(options->headline);
	case OPTION_OWN:
		return add_own_glob(options, value);
	case OPTION_ISA:
		options->isa = value;
		return 0;
	case OPTION_REPEAT:
		return parse_repeat(value, &options->repeat);
	case OPTION_DELAY:
		return parse_seconds("--delay", value, &options->delay);
	case OPTION_DURATION:
		return parse_duration(value, &options->duration);
	case OPTION_EVENTS:
		options->events_directory = value;
		return 0;
	case OPTION_SPLIT_PRECISION:
		options->split_precision = true;
		return 0;
	case OPTION_EXACT:
		options->exact = true;
		return 0;
	case OPTION_MACHINE:
		options->machine_path = value;
		return 0;
	default:
		if (gating_has_option(option))
			return gating_take_option(&options->gating, option, value);
		return reports_take_option(&options->reports, option, value) ? 0 : -1;
	}
}

int run_options_parse(int argc, char **argv, struct run_options *options)
{
	*options = (struct run_options){.repeat = 1};
	for (int option; (option = next_leading_option(argc, argv, long_options)) != -1;) {
		if (option == 'h') {
			fputs(usage, stdout);
			print_commands();
			return 0;
		}
		if (option == OPTION_VERSION) {
			puts("rlprof " RLPROF_VERSION);
			return 0;
		}
		if (take_option(options, option, optarg) < 0)
			return EXIT_RLPROF_ERROR;
	}
	if (optind >= argc) {
		print_error("no program to run; write 'rlprof PROGRAM [ARGS...]', or see 'rlprof --help'");
		return EXIT_RLPROF_ERROR;
	}
	if (strcmp(argv[optind - 1], "--") != 0 && is_command(argv[optind])) {
		print_error("options go after '%s'; to run a program of that name, put -- before it",
			    argv[optind]);
		return EXIT_RLPROF_ERROR;
	}
	if (options->caches.l1 && options->backend == BACKEND_PMU) {
		print_error("the PMU counts the real caches, and cannot simulate --cache; drop one of the "
			    "options");
		return EXIT_RLPROF_ERROR;
	}
	if (options->isa && options->backend == BACKEND_PMU) {
		print_error(
			"the PMU counts on the real CPU, and cannot apply --isa; drop one of the options");
		return EXIT_RLPROF_ERROR;
	}
	if (check_stretch(options) < 0)
		return EXIT_RLPROF_ERROR;
	if (options->headline.region && options->delay)
		options->backend = BACKEND_INSTRUMENT;
	options->command = argv + optind;
	return 0;
}

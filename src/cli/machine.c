// rlprof machine: measures or shows this machine's roofs.
#include "machine/machine.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/reports.h"
#include "util/util.h"

static const char usage[] = "Usage: rlprof machine [OPTIONS]\n"
			    "Shows this machine's roofs. They are measured on first use, and then saved.\n\n"
			    "  --force           measure again\n"
			    "  --threads N       also the roofs for N threads\n"
			    "  --sweep           run kernels of rising intensity, and show them under the "
			    "roofs\n" REPORT_OPTIONS_HELP;

enum { OPTION_FORCE = FIRST_COMMAND_OPTION, OPTION_SWEEP, OPTION_THREADS };

struct machine_options {
	bool force, sweep, help;
	int threads;
	struct reports reports;
};

static bool parse_threads(const char *text, int *threads)
{
	char *end;
	long number = strtol(text, &end, 10);
	if (*end || number < 1 || number > INT_MAX) {
		print_error("--threads needs a whole number from 1 up, not '%s'", text);
		return false;
	}
	*threads = (int)number;
	return true;
}

static bool parse_request(int argc, char **argv, struct machine_options *request)
{
	static const struct option options[] = {{"force", no_argument, NULL, OPTION_FORCE},
						{"sweep", no_argument, NULL, OPTION_SWEEP},
						{"threads", required_argument, NULL, OPTION_THREADS},
						REPORT_OPTIONS,
						{"help", no_argument, NULL, 'h'},
						{0}};
	for (int option; (option = next_option(argc, argv, options)) != -1;) {
		if (option == OPTION_FORCE)
			request->force = true;
		else if (option == OPTION_SWEEP)
			request->sweep = true;
		else if (option == 'h')
			request->help = true;
		else if (option == OPTION_THREADS ? !parse_threads(optarg, &request->threads)
						  : !reports_take_option(&request->reports, option, optarg))
			return false;
	}
	if (optind < argc)
		print_error(
			"'rlprof machine' takes no operand; to show a saved machine, run 'rlprof report %s'",
			argv[optind]);
	return optind == argc;
}

static bool show_machine(struct machine *machine, struct machine_options *request)
{
	if (request->threads > machine_most_threads(machine)) {
		print_error("--threads %d is more than can run here at once; give at most %d",
			    request->threads, machine_most_threads(machine));
		return false;
	}
	if (request->force && !machine_measure_roofs(machine))
		return false;
	const struct roofs *roofs = machine_roofs(machine, request->threads);
	struct sweep sweep = {0};
	if (!roofs_find_conditions(roofs, request->threads) ||
	    (request->sweep && !machine_sweep(machine, &sweep)))
		return false;

	reports_add_machine(&request->reports, &(struct machine_file){*roofs, sweep, NAN}, NULL);
	bool written = reports_commit(&request->reports) == 0;
	free(sweep.points);
	return written;
}

int command_machine(int argc, char **argv)
{
	struct machine_options request = {.threads = 1};
	if (!parse_request(argc, argv, &request))
		return EXIT_RLPROF_ERROR;
	if (request.help) {
		fputs(usage, stdout);
		return 0;
	}
	struct machine *machine =
		reports_open(&request.reports, true) == 0 ? machine_open(request.reports.quiet) : NULL;
	bool shown = machine && show_machine(machine, &request);
	machine_close(machine);
	reports_release(&request.reports);
	return shown ? 0 : EXIT_RLPROF_ERROR;
}

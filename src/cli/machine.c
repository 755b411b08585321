// rlprof machine: measures or shows this machine's roofs.
#include "machine/machine.h"

#include <limits.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/machine_outputs.h"
#include "report/machine.h"
#include "util/util.h"

static const char usage[] = "Usage: rlprof machine [OPTIONS]\n"
			    "Shows this machine's roofs. They are measured on first use, and then saved.\n\n"
			    "  --force                measure again\n"
			    "  --threads N            also the roofs for N threads\n"
			    "  --sweep                run kernels of rising intensity, and show them under "
			    "the roofs\n" MACHINE_OUTPUT_USAGE;

struct request {
	bool force, sweep, help;
	int threads;
	struct machine_outputs outputs;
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

static bool parse_request(int argc, char **argv, struct request *request)
{
	static const struct option options[] = {{"force", no_argument, NULL, 'f'},
						{"sweep", no_argument, NULL, 's'},
						{"threads", required_argument, NULL, 't'},
						MACHINE_OUTPUT_OPTIONS,
						{0}};
	for (int option; (option = next_option(argc, argv, options)) != -1;) {
		if (option == 'f')
			request->force = true;
		else if (option == 's')
			request->sweep = true;
		else if (option == 'h')
			request->help = true;
		else if (option == 't' ? !parse_threads(optarg, &request->threads)
				       : !machine_outputs_take_option(&request->outputs, option))
			return false;
	}
	if (optind < argc)
		print_error(
			"'rlprof machine' takes no operand; to show a saved machine, run 'rlprof report %s'",
			argv[optind]);
	return optind == argc;
}

static bool show_machine(struct machine *machine, struct request *request)
{
	if (request->threads > machine_most_threads(machine)) {
		print_error("--threads %d is more than can run here at once; give at most %d",
			    request->threads, machine_most_threads(machine));
		return false;
	}
	if (request->force)
		machine_measure_roofs(machine);
	const struct roofs *roofs = machine_roofs(machine, request->threads);
	struct sweep sweep = {0};
	if (!roofs_find_conditions(roofs, request->threads) ||
	    (request->sweep && !machine_sweep(machine, &sweep)))
		return false;

	if (request->outputs.text) {
		report_machine(output_stream(request->outputs.text), roofs);
		report_sweep(output_stream(request->outputs.text), &sweep);
	}
	json_t *json = roofs_to_json(roofs);
	if (request->sweep)
		json_object_set_new(json, "sweep", sweep_to_json(&sweep));
	free(sweep.points);
	return machine_outputs_commit(&request->outputs, json);
}

int command_machine(int argc, char **argv)
{
	struct request request = {.threads = 1};
	if (!parse_request(argc, argv, &request))
		return EXIT_RLPROF_ERROR;
	if (request.help) {
		fputs(usage, stdout);
		return 0;
	}
	struct machine *machine =
		machine_outputs_open(&request.outputs) ? machine_open(request.outputs.quiet) : NULL;
	bool shown = machine && show_machine(machine, &request);
	machine_close(machine);
	machine_outputs_release(&request.outputs);
	return shown ? 0 : EXIT_RLPROF_ERROR;
}

// rlprof model: the roofline of a machine on paper.
#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/reports.h"
#include "util/util.h"

static const char usage[] =
	"Usage: rlprof model --ghz GHZ --flops-per-cycle N [OPTIONS]\n"
	"Shows the roofline of a machine on paper.\n\n"
	"  --ghz GHZ         the clock\n"
	"  --cores N         how many cores; 1 by default\n"
	"  --flops-per-cycle N\n"
	"                    of one core: in fp64, 16 with AVX2 and up to 32 with AVX-512\n"
	"  --bandwidth GB/S  of DRAM\n"
	"  --intensity F/B   also show the limit of a program with this many flops per "
	"byte\n" REPORT_OPTIONS_HELP;

// Each is both the value that getopt_long() returns for an option, and that option's index in `options`.
enum parameter { GHZ, CORES, FLOPS_PER_CYCLE, BANDWIDTH, INTENSITY, PARAMETER_COUNT };

static const struct option options[] = {{"ghz", required_argument, NULL, GHZ},
					{"cores", required_argument, NULL, CORES},
					{"flops-per-cycle", required_argument, NULL, FLOPS_PER_CYCLE},
					{"bandwidth", required_argument, NULL, BANDWIDTH},
					{"intensity", required_argument, NULL, INTENSITY},
					REPORT_OPTIONS,
					{"help", no_argument, NULL, 'h'},
					{0}};

// A clock or a bandwidth outside its range was surely given in another unit, such as MHz.
static const struct {
	double least, most;
	const char *description;
} ranges[PARAMETER_COUNT] = {
	[GHZ] = {1e-3, 100, "a number of GHz from 0.001 to 100"},
	[CORES] = {1, 1e6, "a whole number from 1 to 1000000"},
	[FLOPS_PER_CYCLE] = {1e-3, 1e6, "a number from 0.001 to 1000000"},
	[BANDWIDTH] = {1e-3, 1e8, "a number of GB/s from 0.001 to 1e8"},
	[INTENSITY] = {0, 1e12, "a number of Flop/Byte from 0 to 1e12, such as 0.25 or 1/24"},
};

struct model_options {
	double parameters[PARAMETER_COUNT]; // NAN if not given
	bool help;
	struct reports reports;
};

static bool parse_parameter(enum parameter parameter, const char *text, double *value)
{
	char *end;
	*value = strtod(text, &end);
	if (end > text && *end == '/')
		*value /= strtod(end + 1, &end);
	bool in_range = *value >= ranges[parameter].least && *value <= ranges[parameter].most;
	if (end > text && !*end && in_range && (parameter != CORES || *value == floor(*value)))
		return true;
	print_error("--%s needs %s, not '%s'", options[parameter].name, ranges[parameter].description, text);
	return false;
}

static bool is_complete(const double *parameters)
{
	if (isnan(parameters[GHZ]) || isnan(parameters[FLOPS_PER_CYCLE]))
		print_error("'rlprof model' needs --%s; see 'rlprof model --help'",
			    options[isnan(parameters[GHZ]) ? GHZ : FLOPS_PER_CYCLE].name);
	else if (!isnan(parameters[INTENSITY]) && isnan(parameters[BANDWIDTH]))
		print_error("--intensity needs the bandwidth of DRAM; add --bandwidth");
	else
		return true;
	return false;
}

static bool parse_request(int argc, char **argv, struct model_options *request)
{
	for (int option; (option = next_option(argc, argv, options)) != -1;) {
		if (option == 'h')
			request->help = true;
		else if (option < PARAMETER_COUNT
				 ? !parse_parameter(option, optarg, &request->parameters[option])
				 : !reports_take_option(&request->reports, option, optarg))
			return false;
	}
	if (optind < argc) {
		print_error("'rlprof model' takes only options, not '%s'; see 'rlprof model --help'",
			    argv[optind]);
		return false;
	}
	return request->help || is_complete(request->parameters);
}

static bool show_model(const double *parameters, struct reports *reports)
{
	struct machine_file machine = {roofs_on_paper(parameters[GHZ], (int)parameters[CORES],
						      parameters[FLOPS_PER_CYCLE], parameters[BANDWIDTH]),
				       .intensity = parameters[INTENSITY]};
	reports_add_machine(reports, &machine, NULL);
	bool written = reports_commit(reports) == 0;
	machine_file_release(&machine);
	return written;
}

int command_model(int argc, char **argv)
{
	struct model_options request = {.parameters = {[GHZ] = NAN,
						       [CORES] = 1,
						       [FLOPS_PER_CYCLE] = NAN,
						       [BANDWIDTH] = NAN,
						       [INTENSITY] = NAN}};
	if (!parse_request(argc, argv, &request))
		return EXIT_RLPROF_ERROR;
	if (request.help) {
		fputs(usage, stdout);
		return 0;
	}
	bool shown =
		reports_open(&request.reports, true) == 0 && show_model(request.parameters, &request.reports);
	reports_release(&request.reports);
	return shown ? 0 : EXIT_RLPROF_ERROR;
}

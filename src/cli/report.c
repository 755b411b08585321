// rlprof report FILE...
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/headline.h"
#include "cli/reports.h"
#include "cli/saved.h"
#include "cli/saved_set.h"
#include "job/roofs.h"
#include "model/function_pattern.h"
#include "model/timeline.h"
#include "report/explain.h"
#include "util/util.h"

enum {
	OPTION_MACHINE = FIRST_COMMAND_OPTION,
	OPTION_FUNCTION,
	OPTION_REGION,
	OPTION_EXPLAIN,
	OPTION_FROM,
	OPTION_TO
};

static const struct option options[] = {
	TEXT_OPTIONS,
	REPORT_OPTIONS,
	{"function", required_argument, NULL, OPTION_FUNCTION},
	{"region", required_argument, NULL, OPTION_REGION},
	{"explain", required_argument, NULL, OPTION_EXPLAIN},
	{"from", required_argument, NULL, OPTION_FROM},
	{"to", required_argument, NULL, OPTION_TO},
	{"machine", required_argument, NULL, OPTION_MACHINE},
	{"help", no_argument, NULL, 'h'},
	{0},
};

static const char usage[] = "Usage: rlprof report [OPTIONS] FILE...\n"
			    "Shows saved results or machines. The ranks of a job become one result.\n"
			    "- reads stdin.\n\n" TEXT_OPTIONS_HELP REPORT_OPTIONS_HELP HEADLINE_OPTIONS_HELP
			    "  --explain NAME    show a function's hot loops, instruction by instruction\n"
			    "  --from SECONDS    judge the run from this time on its timeline\n"
			    "  --to SECONDS      judge it up to this time\n"
			    "  --machine FILE    show the program's limit under the roofs in FILE\n";

// What of each result is shown.
struct selection {
	struct headline_options headline;
	double from, to;
};

static bool is_span(struct selection selection)
{
	return selection.from > 0 || isfinite(selection.to);
}

// Returns false for any other option, and after a message for a bad value.
static bool take_selection(struct selection *selection, int option, const char *value)
{
	switch (option) {
	case OPTION_FUNCTION:
		selection->headline.function = value;
		return true;
	case OPTION_REGION:
		selection->headline.region = value;
		return true;
	case OPTION_FROM:
		return parse_seconds("--from", value, &selection->from) == 0;
	case OPTION_TO:
		return parse_seconds("--to", value, &selection->to) == 0;
	default:
		return false;
	}
}

static int check_selection(struct selection selection, bool explains)
{
	if (selection.from >= selection.to)
		print_error("--to %g is not after --from %g; give a later time", selection.to,
			    selection.from);
	else if (is_span(selection) && (explains || selection.headline.function || selection.headline.region))
		print_error("functions and regions are known only for a whole run; drop --from and --to, or "
			    "run the program with --delay and --duration");
	else
		return headline_check(selection.headline);
	return -1;
}

static int cut_to_span(struct saved_file *file, struct selection selection)
{
	double seconds = parts_sum(&file->result.timeline).seconds.value;
	if (file->result.timeline.count == 0) {
		print_error("'%s' has no timeline for --from and --to; run the program again with --json",
			    file->path);
		return -1;
	}
	if (!(selection.from < seconds)) {
		print_error("the run in '%s' took %.3g s, and ended before --from %g; give an earlier time",
			    file->path, seconds, selection.from);
		return -1;
	}
	result_cut(&file->result, selection.from, selection.to);
	return 0;
}

static int add_file(struct reports *reports, struct saved_file *file, const struct roofs *other_machine,
		    struct selection selection)
{
	struct result *result = &file->result;
	if (!result->command && other_machine) {
		print_error("'%s' is a machine, and --machine needs a result to place; name a result",
			    file->path);
		return -1;
	}
	if (other_machine) {
		result_leave_machine(result);
		if (result->job.node_count > 0)
			job_place_elsewhere(result, other_machine);
		else
			result_place(result, other_machine);
	}
	if ((is_span(selection) && cut_to_span(file, selection) < 0) ||
	    headline_apply(selection.headline, result) < 0)
		return -1;
	if (result->command)
		reports_add_saved_result(reports, result, file->path);
	else
		reports_add_machine(reports, &file->machine, file->path);
	return 0;
}

// The caller releases `set` either way.
static int load_files(struct reports *reports, char *const paths[], struct saved_set *set)
{
	*set = (struct saved_set){0};
	for (size_t i = 0; paths[i]; i++)
		if (reports_protect_input(reports, paths[i]) < 0)
			return -1;
	return saved_set_load(paths, set) < 0 ? -1 : saved_set_protect_ranks(set, reports);
}

static int show_files(struct reports *reports, char *const paths[], const struct roofs *other_machine,
		      struct selection selection)
{
	struct saved_set set;
	int status = load_files(reports, paths, &set);
	if (status == 0 && set.count > 1 && reports->patterns[REPORT_JSON]) {
		print_error(
			"--json holds one result, and %zu files were named that are not the ranks of a job; "
			"name one",
			set.count);
		status = -1;
	}
	for (size_t i = 0; i < set.count && status == 0; i++)
		status = add_file(reports, &set.files[i], other_machine, selection);
	if (status == 0)
		status = reports_commit(reports);
	saved_set_release(&set);
	return status;
}

static void say_why_unexplained(const struct result *result, const char *name)
{
	if (result->other_machine)
		print_error(
			"this result was moved to another machine, which has no causes; name the original");
	else if (!(result->total.counts.causes.modelled_work > 0))
		print_error("this result has no model of the core; run the program again with --backend "
			    "instrument, under roofs that 'rlprof machine' measured");
	else
		print_error("the model saw too little of '%s' to explain it; name a function with 1%% of the "
			    "time, or give the program more work",
			    name);
}

static int explain_result(struct reports *reports, struct result *result, const char *name)
{
	if (headline_apply((struct headline_options){.function = name}, result) < 0)
		return -1;
	const struct part **functions = headline_parts(result, &result->functions);
	size_t explained = 0;
	for (size_t i = 0; functions[i]; i++) {
		if (!can_explain(functions[i]))
			continue;
		explained++;
		FILE *stream = reports_text_stream(reports);
		if (stream)
			report_explanation(stream, result, functions[i]);
	}
	free(functions);
	if (explained == 0)
		say_why_unexplained(result, name);
	return explained > 0 ? 0 : -1;
}

static bool wants_only_text(const struct reports *reports)
{
	for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++)
		if (format != REPORT_TEXT && reports->patterns[format])
			return false;
	return true;
}

static int explain_files(struct reports *reports, char *const paths[], const char *name)
{
	struct saved_set set;
	if (reports_open(reports, true) < 0)
		return -1;
	int status = load_files(reports, paths, &set);
	if (status == 0 && (set.count > 1 || !set.files[0].result.command)) {
		print_error(
			"--explain needs one result; name one that 'rlprof --json' saved, or the ranks of a "
			"job");
		status = -1;
	}
	if (status == 0)
		status = explain_result(reports, &set.files[0].result, name);
	saved_set_release(&set);
	return status < 0 ? -1 : reports_commit(reports);
}

static int report_files(struct reports *reports, char *const paths[], const char *machine_path,
			struct selection selection)
{
	struct result other = {0};
	if (reports_open(reports, true) < 0 || reports_protect_input(reports, machine_path) < 0 ||
	    (machine_path && saved_load_roofs(machine_path, &other) < 0))
		return -1;
	int status = show_files(reports, paths, machine_path ? &other.machine : NULL, selection);
	result_release(&other);
	return status;
}

int command_report(int argc, char **argv)
{
	struct reports reports = {0};
	const char *machine_path = NULL, *explained = NULL;
	struct selection selection = {.to = INFINITY};
	for (int option; (option = next_option(argc, argv, options)) != -1;) {
		if (option == 'h') {
			fputs(usage, stdout);
			return 0;
		}
		if (option == OPTION_MACHINE)
			machine_path = optarg;
		else if (option == OPTION_EXPLAIN)
			explained = optarg;
		else if (!take_selection(&selection, option, optarg) &&
			 !reports_take_option(&reports, option, optarg))
			return EXIT_RLPROF_ERROR;
	}
	struct headline_options headline = selection.headline;
	if (check_selection(selection, explained) < 0)
		return EXIT_RLPROF_ERROR;
	if (optind == argc) {
		print_error("report needs a file; save one with 'rlprof --json FILE PROGRAM'");
		return EXIT_RLPROF_ERROR;
	}
	if (explained &&
	    (machine_path || headline.function || headline.region || !wants_only_text(&reports))) {
		print_error("--explain prints text of its own; drop the other options, except --output");
		return EXIT_RLPROF_ERROR;
	}
	int status = explained ? explain_files(&reports, argv + optind, explained)
			       : report_files(&reports, argv + optind, machine_path, selection);
	reports_release(&reports);
	return status < 0 ? EXIT_RLPROF_ERROR : 0;
}

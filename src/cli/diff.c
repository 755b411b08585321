// rlprof diff OLD NEW
#include <stdio.h>

#include "cli/commands.h"
#include "cli/reports.h"
#include "cli/saved.h"
#include "model/joint.h"
#include "report/changes_report.h"
#include "util/util.h"

static const struct option options[] = {
	REPORT_OPTIONS,
	{"help", no_argument, NULL, 'h'},
	{0},
};

static const char usage[] = "Usage: rlprof diff [OPTIONS] OLD NEW\n"
			    "Shows which lines got slower between two results or baselines, and why, and\n"
			    "what changed in each function and region.\n\n" REPORT_OPTIONS_HELP;

static int load(const struct reports *reports, const char *path, struct result *result)
{
	if (reports_protect_input(reports, path) < 0 || saved_load(path, result) < 0)
		return -1;
	joint_keep_to_simulation(result);
	if (result->command)
		return 0;
	print_error("'%s' is a machine; name two results, or overlay machines with 'rlprof report --plot'",
		    path);
	return -1;
}

static int show(struct reports *reports, const struct result *old, const struct result *new,
		char *const paths[])
{
	struct changes changes = changes_find(old, new);
	FILE *text = reports_text_stream(reports), *markdown = reports_stream(reports, REPORT_MARKDOWN);
	FILE *csv = reports_stream(reports, REPORT_CSV);
	if (text)
		changes_text(text, &changes, paths[0], paths[1]);
	if (markdown) {
		slowdowns_markdown(markdown, &changes.slowdowns);
		fputs(changes.slowdowns.count > 0 ? "\n" : "", markdown);
		changes_markdown(markdown, &changes, paths[0], paths[1]);
	}
	if (csv)
		changes_csv(csv, &changes);
	if (reports->outputs[REPORT_JSON])
		reports_add_json(reports, changes_to_json(&changes));
	changes_release(&changes);
	reports_plot_result(reports, old, paths[0]);
	reports_plot_result(reports, new, paths[1]);
	return reports_commit(reports);
}

int command_diff(int argc, char **argv)
{
	struct reports reports = {0};
	for (int option; (option = next_option(argc, argv, options)) != -1;) {
		if (option == 'h') {
			fputs(usage, stdout);
			return 0;
		}
		if (!reports_take_option(&reports, option, optarg))
			return EXIT_RLPROF_ERROR;
	}
	if (argc - optind != 2) {
		print_error("diff compares two results; write 'rlprof diff OLD NEW'");
		return EXIT_RLPROF_ERROR;
	}
	char *const *paths = argv + optind;
	struct result old = {0}, new = {0};
	bool failed = reports_open(&reports, true) < 0 || load(&reports, paths[0], &old) < 0 ||
		      load(&reports, paths[1], &new) < 0 || show(&reports, &old, &new, paths) < 0;
	reports_release(&reports);
	result_release(&old);
	result_release(&new);
	return failed ? EXIT_RLPROF_ERROR : 0;
}

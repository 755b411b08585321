// rlprof check FILE
#include <stdio.h>

#include "cli/commands.h"
#include "cli/gating.h"
#include "cli/saved_set.h"
#include "report/paragraph.h"
#include "report/verdict_report.h"
#include "util/util.h"
#include "words/note_text.h"

static const struct option options[] = {
	REPORT_OPTIONS,
	GATING_OPTIONS,
	{"help", no_argument, NULL, 'h'},
	{0},
};

static const char usage[] =
	"Usage: rlprof check [OPTIONS] FILE...\n"
	"Applies gates to a saved result, or to the ranks of one job. Exits with 3 if one\n"
	"fails, and with 4 if one is too close to call.\n\n" GATING_OPTIONS_HELP REPORT_OPTIONS_HELP;

static int open_files(struct gating *gating, struct reports *reports, char *const paths[])
{
	if (gating_load(gating, reports) < 0)
		return -1;
	if (gating->gates.count == 0 && !gating->update && !reports->patterns[REPORT_BENCHMARK]) {
		print_error("check has no gate to apply; add --gate, --gates or --baseline");
		return -1;
	}
	if (reports_open(reports, true) < 0)
		return -1;
	for (size_t i = 0; paths[i]; i++)
		if (reports_protect_input(reports, paths[i]) < 0)
			return -1;
	return gating_protect_inputs(gating, reports);
}

// Prints the notes of a flawed result, as its run would have. They name missing ranks and uncounted code.
static void explain_flaw(struct reports *reports, const struct result *result)
{
	FILE *text = reports_text_stream(reports);
	for (size_t i = 0; text && run_flaw(result) && i < result->notes.count; i++) {
		char *note = note_text(&result->notes.items[i]);
		print_paragraph(text, "Note", "%s", note);
		free(note);
	}
}

static int check_set(struct gating *gating, struct reports *reports, const struct saved_set *set)
{
	const struct saved_file *file = &set->files[0];
	if (set->count > 1) {
		print_error("%zu files were named that are not the ranks of a job; check one at a time",
			    set->count);
		return EXIT_RLPROF_ERROR;
	}
	if (!file->result.command) {
		print_error("'%s' is a machine; name a result from 'rlprof --json FILE PROGRAM'", file->path);
		return EXIT_RLPROF_ERROR;
	}
	if (saved_set_protect_ranks(set, reports) < 0)
		return EXIT_RLPROF_ERROR;
	gating_lead(gating, &file->result, reports);
	gating_judge(gating, &file->result, file->result.job.member_count ? "the job" : file->path, reports);
	explain_flaw(reports, &file->result);
	reports_add_json(reports, verdicts_to_json(&gating->verdicts));
	if (reports_stream(reports, REPORT_CSV))
		verdicts_csv(reports_stream(reports, REPORT_CSV), &gating->verdicts);
	reports_plot_result(reports, &file->result, file->path);
	bool written = reports_commit(reports) == 0;
	int status = gating_conclude(gating, reports);
	return written ? status : EXIT_RLPROF_ERROR;
}

static int check(int argc, char **argv, struct gating *gating, struct reports *reports)
{
	for (int option; (option = next_option(argc, argv, options)) != -1;) {
		if (option == 'h') {
			fputs(usage, stdout);
			return 0;
		}
		if (gating_has_option(option) ? gating_take_option(gating, option, optarg) < 0
					      : !reports_take_option(reports, option, optarg))
			return EXIT_RLPROF_ERROR;
	}
	if (optind == argc) {
		print_error("check needs a result; save one with 'rlprof --json FILE PROGRAM'");
		return EXIT_RLPROF_ERROR;
	}
	if (open_files(gating, reports, argv + optind) < 0)
		return EXIT_RLPROF_ERROR;
	struct saved_set set;
	int status = saved_set_load(argv + optind, &set) < 0 ? EXIT_RLPROF_ERROR
							     : check_set(gating, reports, &set);
	saved_set_release(&set);
	return status;
}

int command_check(int argc, char **argv)
{
	struct gating gating = {0};
	struct reports reports = {0};
	int status = check(argc, argv, &gating, &reports);
	reports_release(&reports);
	gating_release(&gating);
	return status;
}

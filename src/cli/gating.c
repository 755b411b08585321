#include "cli/gating.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/saved.h"
#include "gate/benchmark.h"
#include "gate/cost.h"
#include "gate/defaults.h"
#include "gate/likeness.h"
#include "model/joint.h"
#include "report/changes_report.h"
#include "report/escape.h"
#include "report/paragraph.h"
#include "report/verdict_report.h"
#include "util/jsonio.h"
#include "util/util.h"

// Prints and frees `problem`, and returns -1. For NULL it returns 0.
static int complain(char *problem)
{
	if (!problem)
		return 0;
	print_error("%s", problem);
	free(problem);
	return -1;
}

bool gating_has_option(int option)
{
	return option >= OPTION_GATE && option <= OPTION_UPDATE_BASELINE;
}

int gating_take_option(struct gating *gating, int option, const char *value)
{
	switch (option) {
	case OPTION_GATE:
		return complain(gates_add(&gating->gates, value));
	case OPTION_GATES:
		gating->gate_files =
			xreallocarray(gating->gate_files, gating->gate_file_count + 1, sizeof(char *));
		gating->gate_files[gating->gate_file_count++] = value;
		return 0;
	case OPTION_BASELINE:
		if (gating->baseline_pattern)
			return complain(xstrdup("--baseline is given twice; name one"));
		gating->baseline_pattern = value;
		return 0;
	default:
		gating->update = true;
		return 0;
	}
}

static int load_gates(struct gates *gates, const char *path)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return complain(
			xasprintf("cannot read '%s': %s; name a file of gates", path, strerror(errno)));
	char *problem = gates_read(gates, file, path);
	fclose(file);
	return complain(problem);
}

static bool holds_nothing(const char *path)
{
	struct stat file;
	return strcmp(path, "-") == 0 || stat(path, &file) < 0 || !S_ISREG(file.st_mode) || file.st_size == 0;
}

// An update reads the old baseline too: it keeps its settings, and never replaces a file of another kind.
static int load_baseline(struct gating *gating)
{
	const char *path = gating->baseline_path = output_expand(gating->baseline_pattern);
	if (gating->update && holds_nothing(path))
		return 0;
	const char *next_step = gating->update ? "delete it to record a new baseline, or name another file"
					       : "record a baseline with --update-baseline";
	if (saved_load_baseline(path, &gating->baseline, next_step) < 0)
		return -1;
	gating->has_baseline = true;
	const char *flaw = gating->update ? NULL : run_flaw(&gating->baseline.result);
	return flaw ? complain(xasprintf("'%s' cannot be a baseline, since %s; %s", path, flaw, next_step))
		    : 0;
}

static int check_options(const struct gating *gating, const struct reports *reports)
{
	if (gating->baseline_pattern)
		return 0;
	if (gating->update)
		return complain(xstrdup("--update-baseline has no file to write; add --baseline FILE"));
	if (reports->patterns[REPORT_JUNIT] && gating->gates.count == 0)
		return complain(xstrdup("--junit has no gate to report; add --gate, --gates or --baseline"));
	for (size_t i = 0; i < gating->gates.count; i++)
		if (gating->gates.items[i].uses_baseline)
			return complain(xasprintf("gate '%s' has no baseline; add --baseline FILE",
						  gating->gates.items[i].text));
	return 0;
}

void gating_choose_defaults(struct gating *gating, const struct result *run)
{
	if (!gating->uses_defaults)
		return;
	gates_release(&gating->gates);
	free(gating->defaults_note);
	gating->defaults_note = defaults_add(&gating->gates, &gating->baseline.result, run);
}

int gating_load(struct gating *gating, struct reports *reports)
{
	for (size_t i = 0; i < gating->gate_file_count; i++)
		if (load_gates(&gating->gates, gating->gate_files[i]) < 0)
			return -1;
	if (check_options(gating, reports) < 0 || (gating->baseline_pattern && load_baseline(gating) < 0))
		return -1;
	if (gating->update)
		reports->patterns[REPORT_BASELINE] = gating->baseline_pattern;
	gating->uses_defaults = gating->has_baseline && !gating->update && gating->gates.count == 0;
	gating_choose_defaults(gating, &gating->baseline.result);
	return 0;
}

int gating_protect_inputs(const struct gating *gating, const struct reports *reports)
{
	for (size_t i = 0; i < gating->gate_file_count; i++)
		if (reports_protect_input(reports, gating->gate_files[i]) < 0)
			return -1;
	return gating->update ? 0 : reports_protect_input(reports, gating->baseline_path);
}

// NULL if the run may become the baseline; otherwise the cause and the next step, for the caller to free.
static char *update_refusal(const struct gating *gating, const struct result *result)
{
	if (run_flaw(result))
		return xasprintf("%s; see the report", run_flaw(result));
	if (gates_name_cost(&gating->gates) && cost_absence(result))
		return xstrdup("a gate names the cost, and the run has none; see the report");
	return gates_looseness(&gating->gates, result);
}

static int write_baseline(const struct gating *gating, const struct result *result, bool with_cost,
			  struct output *output)
{
	char *refusal = update_refusal(gating, result);
	if (refusal) {
		print_error("'%s' is left as it was, since %s", gating->baseline_path, refusal);
		free(refusal);
		return -1;
	}
	baseline_write(output_stream(output), result, &gating->gates, with_cost);
	return output_commit(output);
}

// `no_cost` says why the baseline has no cost, or is NULL.
static void tell_of_update(FILE *text, const struct gating *gating, const struct result *result,
			   const char *no_cost)
{
	if (gating->update_failed) {
		print_paragraph(text, "Baseline", "This run was not saved in %s.", gating->baseline_path);
		return;
	}
	bool is_portable = result->isa && (result->last_caches == 1 || !run_is_threaded(result));
	print_paragraph(text, "Baseline", "This run is saved in %s.%s", gating->baseline_path,
			is_portable ? ""
				    : " It holds for this CPU model alone. For use on others, record it with "
				      "options such as --isa x86-64-v3 --cache 32K,1M,32M.");
	if (no_cost)
		print_paragraph(text, "", "Its default gates hold only flops and DRAM bytes: %s.", no_cost);
}

// The baseline is written before the other outputs, so that the report can say whether that worked.
static void update_baseline(struct gating *gating, const struct result *result, struct reports *reports)
{
	char *no_cost = gates_name_cost(&gating->gates) ? NULL : defaults_reject_cost(result);
	gating->update_failed =
		write_baseline(gating, result, !no_cost, reports->outputs[REPORT_BASELINE]) < 0;
	output_free(reports->outputs[REPORT_BASELINE]);
	reports->outputs[REPORT_BASELINE] = NULL;
	FILE *text = reports_text_stream(reports);
	if (text)
		tell_of_update(text, gating, result, no_cost);
	else if (no_cost && !gating->update_failed && !cost_absence(result) && gating->gates.count == 0)
		print_error("'%s' holds only flops and DRAM bytes: %s", gating->baseline_path, no_cost);
	free(no_cost);
}

// Baselines use the simulated traffic of a joint run, since it repeats from run to run and measured traffic
// does not. Returns a shallow copy.
static struct result as_judged(const struct gating *gating, const struct result *result)
{
	struct result judged = *result;
	if (gating->has_baseline || gating->update)
		joint_keep_to_simulation(&judged);
	return judged;
}

void gating_lead(const struct gating *gating, const struct result *result, struct reports *reports)
{
	FILE *markdown = reports_stream(reports, REPORT_MARKDOWN);
	if (!markdown || !gating->has_baseline || result->exit_status > 0)
		return;
	struct result judged = as_judged(gating, result);
	struct slowdowns slowdowns = slowdowns_find(&gating->baseline.result, &judged);
	slowdowns_markdown(markdown, &slowdowns);
	slowdowns_release(&slowdowns);
}

static void add_changes(const struct gating *gating, const struct result *result, const char *name,
			struct reports *reports)
{
	struct changes changes = changes_find(&gating->baseline.result, result);
	FILE *text = reports_text_stream(reports),
	     *markdown = reports_section_stream(reports, REPORT_MARKDOWN);
	if (text)
		changes_text(text, &changes, gating->baseline_path, name);
	if (markdown)
		changes_markdown(markdown, &changes, gating->baseline_path, name);
	changes_release(&changes);
}

static void add_verdicts(const struct gating *gating, struct reports *reports)
{
	FILE *text = reports_text_stream(reports),
	     *markdown = reports_section_stream(reports, REPORT_MARKDOWN);
	if (text)
		verdicts_text(text, &gating->verdicts);
	if (text && gating->defaults_note)
		print_paragraph(text, "Note", "%s", gating->defaults_note);
	if (markdown)
		verdicts_markdown(markdown, &gating->verdicts);
	if (markdown && gating->defaults_note) {
		fputc('\n', markdown);
		put_markdown(markdown, gating->defaults_note);
		fputc('\n', markdown);
	}
}

static void add_files_for_ci(const struct verdicts *verdicts, const struct result *result,
			     struct reports *reports)
{
	FILE *junit = reports_stream(reports, REPORT_JUNIT),
	     *benchmark = reports_stream(reports, REPORT_BENCHMARK);
	if (junit)
		verdicts_junit(junit, verdicts, result);
	if (benchmark) {
		// A flawed run reports nothing, or its low counts would enter the benchmark's history as a
		// gain.
		json_t *json = run_flaw(result) ? json_array() : benchmark_json(result);
		jsonio_write(json, benchmark);
		json_decref(json);
	}
}

void gating_judge(struct gating *gating, const struct result *result, const char *name,
		  struct reports *reports)
{
	struct result judged = as_judged(gating, result);
	result = &judged;
	gating_choose_defaults(gating, result);
	gating->verdicts = verdicts_reach(&gating->gates, result, gating->update ? NULL : &gating->baseline);
	if (gating->has_baseline && result->exit_status <= 0)
		add_changes(gating, result, name, reports);
	if (gating->verdicts.count > 0)
		add_verdicts(gating, reports);
	add_files_for_ci(&gating->verdicts, result, reports);
	if (gating->update)
		update_baseline(gating, result, reports);
}

int gating_conclude(const struct gating *gating, const struct reports *reports)
{
	static const int statuses[OUTCOME_COUNT] = {[OUTCOME_UNCLEAR] = EXIT_GATE_UNCLEAR,
						    [OUTCOME_FAIL] = EXIT_GATE_FAILED,
						    [OUTCOME_ERROR] = EXIT_RLPROF_ERROR};
	if (reports->quiet || reports->patterns[REPORT_TEXT] || gating->verdicts.worst == OUTCOME_ERROR)
		verdicts_complain(&gating->verdicts);
	// Even with --quiet, the user is told if the baseline has a cost that this run did not check.
	if (reports->quiet && gating->defaults_note && !cost_absence(&gating->baseline.result))
		print_error("%s", gating->defaults_note);
	return gating->update_failed ? EXIT_RLPROF_ERROR : statuses[gating->verdicts.worst];
}

void gating_release(struct gating *gating)
{
	verdicts_release(&gating->verdicts);
	baseline_release(&gating->baseline);
	gates_release(&gating->gates);
	free(gating->defaults_note);
	free(gating->baseline_path);
	free(gating->gate_files);
}

// The input is a result, a machine or a baseline. What is accepted goes through all that uses such a file.
#include <stdlib.h>

#include "cli/reports.h"
#include "cli/saved.h"
#include "fuzz.h"
#include "gate/benchmark.h"
#include "gate/cost.h"
#include "gate/defaults.h"
#include "job/merge.h"
#include "report/changes_report.h"

static const struct gates *sample_gates(void)
{
	static struct gates gates;
	if (gates.count == 0) {
		FILE *file = fopen("tests/data/sample.gates", "re");
		if (!file || gates_read(&gates, file, "the sample"))
			abort();
		fclose(file);
	}
	return &gates;
}

static void report(const struct result *result, const struct machine_file *machine)
{
	struct reports reports = {.text_plot = TEXT_PLOT_ALWAYS};
	reports.patterns[REPORT_TEXT] = reports.patterns[REPORT_JSON] = "/dev/null";
	reports.patterns[REPORT_CSV] = reports.patterns[REPORT_MARKDOWN] = "/dev/null";
	reports.patterns[REPORT_SVG] = reports.patterns[REPORT_HTML] = "/dev/null";
	if (reports_open(&reports, false) < 0)
		abort();
	if (result->command)
		reports_add_result(&reports, result);
	else
		reports_add_machine(&reports, machine, "input");
	reports_commit(&reports);
	reports_release(&reports);
}

static void compare(const struct result *old, const struct result *new)
{
	struct changes changes = changes_find(old, new);
	changes_text(discarded_output(), &changes, "old", "new");
	changes_markdown(discarded_output(), &changes, "old", "new");
	changes_csv(discarded_output(), &changes);
	json_decref(changes_to_json(&changes));
	changes_release(&changes);
}

static void use_as_baseline(const struct baseline *baseline)
{
	const struct result *result = &baseline->result, *sample = &sample_run()->result;
	struct gates defaults = {0};
	free(defaults_add(&defaults, result, result));
	apply_gates(&defaults, sample, baseline);
	gates_release(&defaults);
	apply_gates(sample_gates(), sample, baseline);
	apply_gates(sample_gates(), result, sample_run());
	compare(result, sample);
	compare(sample, result);
	baseline_write(discarded_output(), result, sample_gates(), !cost_absence(result));
	json_decref(benchmark_json(result));
}

// As the first two ranks of a job.
static void merge_copies(const char *path)
{
	struct merge *merge = merge_new();
	for (int number = 0; number < 2; number++) {
		struct result rank;
		struct machine_file machine;
		if (saved_load_whole(path, &rank, &machine) < 0)
			abort();
		rank.rank = number;
		merge_add(merge, path, &rank);
	}
	struct result job = {0};
	char *problem = merge_finish(merge, &job);
	if (!problem)
		report(&job, NULL);
	free(problem);
	result_release(&job);
	merge_free(merge);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = input_file(data, size);
	struct result result;
	struct machine_file machine;
	if (saved_load_whole(path, &result, &machine) < 0)
		return 0;
	report(&result, &machine);
	const struct roofs *roofs = result.command ? &result.machine : &machine.roofs;
	struct point placed = point_place(&sample_run()->result.total.counts, false, roofs);
	json_decref(point_to_json(&placed));
	struct baseline baseline;
	if (result.command && saved_load_baseline(path, &baseline, "") == 0) {
		use_as_baseline(&baseline);
		baseline_release(&baseline);
	}
	if (result.command && result.job.size != 1)
		merge_copies(path);
	machine_file_release(&machine);
	result_release(&result);
	return 0;
}

// The options for gates and baselines, which `rlprof PROGRAM` and `rlprof check` share, and what they do.
#pragma once

#include "cli/reports.h"
#include "gate/baseline.h"
#include "gate/gates.h"
#include "gate/verdict.h"

enum { EXIT_GATE_FAILED = 3, EXIT_GATE_UNCLEAR = 4 };

// Above every command's own options.
enum { OPTION_GATE = 512, OPTION_GATES, OPTION_BASELINE, OPTION_UPDATE_BASELINE };

// clang-format off
#define GATING_OPTIONS \
	{"gate", required_argument, NULL, OPTION_GATE}, \
	{"gates", required_argument, NULL, OPTION_GATES}, \
	{"baseline", required_argument, NULL, OPTION_BASELINE}, \
	{"update-baseline", no_argument, NULL, OPTION_UPDATE_BASELINE}, \
	{"junit", required_argument, NULL, OPTION_FORMAT + REPORT_JUNIT}, \
	{"benchmark-json", required_argument, NULL, OPTION_FORMAT + REPORT_BENCHMARK}
// clang-format on

#define GATING_OPTIONS_HELP                                                                  \
	"  --gate GATE       exit with 3 unless it holds, as in 'intensity(sweep) >= 0.3'\n" \
	"  --gates FILE      read gates from FILE, one a line\n"                             \
	"  --baseline FILE   compare with FILE; with no gate, hold the cost to it\n"         \
	"  --update-baseline record the baseline instead\n"                                  \
	"  --junit FILE      write the gates' outcomes as JUnit XML\n"                       \
	"  --benchmark-json FILE  write the counts for github-action-benchmark\n"

// Starts as all zeros.
struct gating {
	struct gates gates;
	const char **gate_files;
	size_t gate_file_count;
	const char *baseline_pattern;
	bool update;

	bool uses_defaults;
	char *defaults_note; // why they do not hold the cost, or NULL
	char *baseline_path;
	struct baseline baseline;
	bool has_baseline; // with `update`, there may be none yet
	struct verdicts verdicts;
	bool update_failed;
};

// The functions that return an int return -1 after a message.
bool gating_has_option(int option);
int gating_take_option(struct gating *gating, int option, const char *value);

// Before reports_open(): reads the gates and the baseline, and asks for the baseline's output.
int gating_load(struct gating *gating, struct reports *reports);
// After reports_open(): refuses to let an output overwrite those files.
int gating_protect_inputs(const struct gating *gating, const struct reports *reports);

// Where no gate was named, chooses those that suit `run`, which may be only planned.
void gating_choose_defaults(struct gating *gating, const struct result *run);

// Before anything else is added to the outputs: starts the Markdown with what got slower.
void gating_lead(const struct gating *gating, const struct result *result, struct reports *reports);
// Applies the gates, and adds to every output but JSON and CSV. `name` is what to call the result.
void gating_judge(struct gating *gating, const struct result *result, const char *name,
		  struct reports *reports);

// After reports_commit(): tells on stderr what a hidden report would not, and returns the exit status.
int gating_conclude(const struct gating *gating, const struct reports *reports);

void gating_release(struct gating *gating);

// The outputs of a command that has a result to show, and the options that ask for them.
#pragma once

#include <getopt.h>
#include <stdbool.h>

#include "model/result.h"
#include "report/subject.h"
#include "report/text.h"
#include "util/output.h"

enum report_format {
	REPORT_TEXT,
	REPORT_JSON,
	REPORT_CSV,
	REPORT_MARKDOWN,
	REPORT_FOLDED,
	REPORT_SVG,
	REPORT_HTML,
	// gating.h has the options for these, and fills them in.
	REPORT_JUNIT,
	REPORT_BENCHMARK,
	REPORT_BASELINE,
	REPORT_FORMAT_COUNT
};

// A command numbers its own options from FIRST_COMMAND_OPTION.
enum {
	OPTION_QUIET = 256,
	OPTION_VERBOSE,
	OPTION_TOP,
	OPTION_PLOT,
	OPTION_TEXT_PLOT,
	OPTION_FOLDED_BY,
	OPTION_NO_SOURCE,
	OPTION_FORMAT,
	FIRST_COMMAND_OPTION = OPTION_FORMAT + REPORT_FORMAT_COUNT
};

// clang-format off
#define REPORT_OPTIONS \
	{"output", required_argument, NULL, OPTION_FORMAT + REPORT_TEXT}, \
	{"json", required_argument, NULL, OPTION_FORMAT + REPORT_JSON}, \
	{"csv", required_argument, NULL, OPTION_FORMAT + REPORT_CSV}, \
	{"markdown", required_argument, NULL, OPTION_FORMAT + REPORT_MARKDOWN}, \
	{"folded", required_argument, NULL, OPTION_FORMAT + REPORT_FOLDED}, \
	{"folded-by", required_argument, NULL, OPTION_FOLDED_BY}, \
	{"plot", required_argument, NULL, OPTION_PLOT}, \
	{"no-source", no_argument, NULL, OPTION_NO_SOURCE}, \
	{"text-plot", required_argument, NULL, OPTION_TEXT_PLOT}, \
	{"quiet", no_argument, NULL, OPTION_QUIET}

// For the commands that show a result as text.
#define TEXT_OPTIONS \
	{"verbose", no_argument, NULL, OPTION_VERBOSE}, \
	{"top", required_argument, NULL, OPTION_TOP}
// clang-format on

#define TEXT_OPTIONS_HELP                                         \
	"  --verbose         show all figures, tables and tips\n" \
	"  --top N           show N rows in each table\n"

#define REPORT_OPTIONS_HELP                                                                 \
	"  --json FILE       save as JSON; - is stdout, and %r %h %p are rank, host, pid\n" \
	"  --plot FILE       draw the roofline, as FILE.svg or as a page, FILE.html\n"      \
	"  --no-source       leave the text of your hot lines out of the page\n"            \
	"  --csv FILE        save as CSV\n"                                                 \
	"  --markdown FILE   save as Markdown\n"                                            \
	"  --folded FILE     save call stacks for flame-graph tools\n"                      \
	"  --folded-by WHAT  weigh those by time (the default), flops or bytes\n"           \
	"  --text-plot WHEN  plot in the report: auto (on a terminal), always or never\n"   \
	"  --output FILE     write the text report to FILE\n"                               \
	"  --quiet           print no report\n"

enum text_plot { TEXT_PLOT_AUTO, TEXT_PLOT_ALWAYS, TEXT_PLOT_NEVER };

// Starts as all zeros.
struct reports {
	const char *patterns[REPORT_FORMAT_COUNT];
	char *rank_patterns[REPORT_FORMAT_COUNT]; // for ranks after the first, where a pattern would be
						  // shared
	bool quiet, omits_source;
	struct text_options text;
	enum text_plot text_plot;
	enum weight folded_by;
	struct output *outputs[REPORT_FORMAT_COUNT];

	struct subjects plotted; // drawn together at the commit
	const char *csv_header;  // once it is written
	bool has_stacks;
	bool refused; // a message has said why nothing will be written
};

// Returns whether the option was one of REPORT_OPTIONS or TEXT_OPTIONS, with a good value. A bad one gets a
// message.
bool reports_take_option(struct reports *reports, int option, const char *value);

// Checks every output. Unless a file was named for it, the text goes to stderr; with `runs_no_program`, to
// stdout if no other output does, and a closed pipe is then no error. The functions that return an int return
// -1 after a message.
int reports_open(struct reports *reports, bool runs_no_program);

// Refuses to let an output overwrite the file at `input`, which may be NULL.
int reports_protect_input(const struct reports *reports, const char *input);

// These add to every output. `path` is that of the saved file, and NULL for what was just measured. Plots
// point into what they are given, so keep that until the commit.
void reports_add_result(struct reports *reports, const struct result *result);
void reports_add_saved_result(struct reports *reports, const struct result *result, const char *path);
void reports_add_machine(struct reports *reports, const struct machine_file *machine, const char *path);

// Adds to the SVG and HTML alone.
void reports_plot_result(struct reports *reports, const struct result *result, const char *path);

// For a command that shows more than those. A stream is NULL if it is not wanted; the reference to `json`
// is taken over.
FILE *reports_text_stream(struct reports *reports);
FILE *reports_stream(struct reports *reports, enum report_format format);
// The same, after a blank line if the output already has contents.
FILE *reports_section_stream(struct reports *reports, enum report_format format);
void reports_add_json(struct reports *reports, json_t *json);

// Writes every output that can be written.
int reports_commit(struct reports *reports);

void reports_release(struct reports *reports);

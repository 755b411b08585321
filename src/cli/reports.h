// The outputs of a command that has a result to show, and the options that ask for them.
#pragma once

#include <getopt.h>
#include <stdbool.h>

#include "model/result.h"
#include "util/output.h"

enum report_format {
	REPORT_TEXT,
	REPORT_JSON,
	REPORT_CSV,
	REPORT_MARKDOWN,
	// gating.h has the options for these, and fills them in.
	REPORT_JUNIT,
	REPORT_BENCHMARK,
	REPORT_BASELINE,
	REPORT_FORMAT_COUNT
};

// A command numbers its own options from FIRST_COMMAND_OPTION.
enum { OPTION_QUIET = 256, OPTION_FORMAT, FIRST_COMMAND_OPTION = OPTION_FORMAT + REPORT_FORMAT_COUNT };

// clang-format off
#define REPORT_OPTIONS \
	{"output", required_argument, NULL, OPTION_FORMAT + REPORT_TEXT}, \
	{"json", required_argument, NULL, OPTION_FORMAT + REPORT_JSON}, \
	{"quiet", no_argument, NULL, OPTION_QUIET}
// clang-format on

#define REPORT_OPTIONS_HELP                                                                 \
	"  --json FILE       save as JSON; - is stdout, and %r %h %p are rank, host, pid\n" \
	"  --output FILE     write the text report to FILE\n"                               \
	"  --quiet           print no report\n"

// Starts as all zeros.
struct reports {
	const char *patterns[REPORT_FORMAT_COUNT];
	bool quiet;
	struct output *outputs[REPORT_FORMAT_COUNT];
};

// Returns whether the option was one of REPORT_OPTIONS.
bool reports_take_option(struct reports *reports, int option, const char *value);

// Checks every output. Unless a file was named for it, the text goes to stderr; with `prefer_stdout`, to
// stdout if no other output does. The functions that return an int return -1 after a message.
int reports_open(struct reports *reports, bool prefer_stdout);

// Refuses to let an output replace the file at `input`, which may be NULL.
int reports_spare(const struct reports *reports, const char *input);

void reports_add_result(struct reports *reports, const struct result *result);
void reports_add_machine(struct reports *reports, const struct roofs *roofs);

// For a command that shows more than those. The stream is NULL if it is not wanted; the reference to `json`
// is taken over.
FILE *reports_stream(struct reports *reports, enum report_format format);
FILE *reports_text_stream(struct reports *reports);
void reports_add_json(struct reports *reports, json_t *json);

// Writes every output that can be written.
int reports_commit(struct reports *reports);

void reports_release(struct reports *reports);

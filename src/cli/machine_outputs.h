// Where `rlprof machine` and `rlprof model` write. Text goes to stdout, unless another output does.
#pragma once

#include <getopt.h>
#include <jansson.h>
#include <stdbool.h>

#include "util/output.h"

struct machine_outputs {
	const char *json_path, *text_path;
	bool quiet;
	struct output *json, *text; // NULL if not wanted
};

// clang-format off
#define MACHINE_OUTPUT_OPTIONS \
	{"json", required_argument, NULL, 'J'}, {"output", required_argument, NULL, 'O'}, \
	{"quiet", no_argument, NULL, 'Q'}, {"help", no_argument, NULL, 'h'}
// clang-format on

#define MACHINE_OUTPUT_USAGE                                                                   \
	"  --json FILE            write a machine file, for use with --machine; - is stdout\n" \
	"  --output FILE          write the text there, not to stdout\n"                       \
	"  --quiet                no text\n"

// Returns whether the option, as from next_option(), is one of these.
bool machine_outputs_take_option(struct machine_outputs *outputs, int option);

// These return false after a message. The commit takes over the reference to `json`.
bool machine_outputs_open(struct machine_outputs *outputs);
bool machine_outputs_commit(struct machine_outputs *outputs, json_t *json);

void machine_outputs_release(struct machine_outputs *outputs);

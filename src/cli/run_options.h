// The command line of `rlprof [OPTIONS] PROGRAM [ARGS...]`.
#pragma once

#include <stdbool.h>

#include "cli/gating.h"
#include "cli/headline.h"
#include "cli/reports.h"
#include "model/counts.h"

enum backend_choice { BACKEND_AUTO, BACKEND_PMU, BACKEND_INSTRUMENT };

enum { MOST_OWN_GLOBS = 64 };

struct run_options {
	char **command;
	struct reports reports;
	struct headline_options headline;
	struct gating gating;
	enum backend_choice backend;
	struct cache_sizes caches; // all 0 for the host's
	const char *machine_path, *events_directory;
	const char *isa;                           // as typed; NULL for the real CPU
	const char *own_globs[MOST_OWN_GLOBS + 1]; // ends with NULL
	int repeat;
	double delay, duration; // 0 for none
	bool one_line;          // in place of the report; see rank.h
	bool exact, split_precision;
};

// Leaves `command` NULL if there is nothing to run, and then returns the exit status.
int run_options_parse(int argc, char **argv, struct run_options *options);

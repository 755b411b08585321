// All that is known of one profiled command. Reports read nothing else, so a saved result shows all that a
// live run does.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "model/array_list.h"
#include "model/counts.h"
#include "model/job.h"
#include "model/parts.h"
#include "model/point.h"
#include "model/roofs.h"
#include "model/stacks.h"

// Unknown is NULL, -1 or NAN. The result owns all that it points to; lists end with NULL.
struct result {
	char **command;
	int exit_status; // as a shell reports it
	int signal;      // the one that ended the program
	char *host;
	char *cpu; // the one that ran the program; `machine` may be from a file
	int rank;
	struct job job;
	char *cpus;    // the CPU set, as in "0-3,8"
	char *started; // ISO 8601, in UTC

	int runs;   // how many runs the time is the median of
	bool exact; // the time is from untouched runs, and the counts are not sampled in time
	int flop_source, dram_source; // of the total
	struct joint joint;
	struct cache_sizes simulated_caches;
	int last_caches; // how many instances of the last cache were simulated
	char *isa;       // the level that --isa showed to the program
	double user_seconds, system_seconds, idle_seconds, page_faults;
	bool incomplete;
	bool interrupted; // rlprof was asked to stop, so the program may have ended early
	struct notes notes;

	struct roofs machine;
	// The figures that the points' costs are for: those of a baseline. Its core is unknown if there are
	// no costs.
	struct roofs cost_machine;
	char *huge_pages; // with costs: the system's setting, such as "madvise", on which page faults depend
	bool other_machine; // the program did not run on `machine`
	struct point total;
	struct parts functions, regions, callers, lines; // the longest first
	struct parts timeline;                           // see timeline.h
	struct stacks stacks;
	struct array_list arrays; // the most traffic first
	struct thread_work *threads;
	size_t thread_count;

	// With --function or --region: the name or glob of the parts that reports lead with.
	char *headline_function, *headline_region;
};

// Copies in what was measured. The command and its circumstances are the caller's to fill in.
void result_init(struct result *result, char *const command[], const struct measurement *measurement);

// Takes a copy of the roofs, and places every point under them.
void result_place(struct result *result, const struct roofs *roofs);

// Places only the total again, under the roofs that the result has.
void result_place_total(struct result *result);

// Marks the result as one that is shown on another machine, for which its causes do not hold. Place it next.
void result_leave_machine(struct result *result);

// Finds the parts that `pattern` matches, and returns how many there are. `point` becomes
// that of the only one, or of their sum.
size_t result_select(const struct result *result, const struct parts *parts, const char *pattern,
		     struct point *point);

// The same for the function or region of the headline.
size_t result_select_headline(const struct result *result, struct point *point);

// The point that reports lead with: that of the chosen function or region if there is one, else the total.
// `name`, unless NULL, gets what to call it, or NULL for the total; it belongs to the result.
struct point result_headline(const struct result *result, const char **name);

// A view of the result in which the headline takes the place of the total. Figures that exist only for the
// whole run, such as its CPU time, become unknown. The view owns nothing. Without a headline, it equals the
// result.
struct result result_focus(const struct result *result);

// The shares of the run's wall time in which nothing ran, and in which the kernel did.
double result_idle_share(const struct result *result);
double result_system_share(const struct result *result);

// Leaves only the total.
void result_drop_parts(struct result *result);
void result_release(struct result *result);

json_t *result_to_json(const struct result *result, note_wording *wording);
// Writes the same JSON, without holding all of it in memory.
void result_write_json(const struct result *result, note_wording *wording, FILE *stream);
// Fills in `result` and returns NULL, or leaves it empty and returns what is wrong, for the caller to free.
char *result_from_json(const json_t *json, struct result *result);

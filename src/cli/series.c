#include "cli/series.h"

#include <stdlib.h>

#include "launch/input_replay.h"
#include "machine/throttling.h"
#include "model/runs.h"
#include "util/this_host.h"
#include "util/util.h"

// The fewest runs that give --exact a median and a range.
enum { LEAST_TIMED_RUNS = 3 };

struct series {
	// An exact series is one counted run, then the untouched ones, then one traced run. If the first and
	// the last did the same work, then very likely so did those between them.
	bool exact;
	size_t planned, made;
	struct measurement *runs;
};

static struct series plan(const struct backend *backend, const struct run_options *options)
{
	// A PMU leaves the program untouched anyway.
	struct series series = {.exact = options->exact && !backend->pmu, .planned = options->repeat};
	if (options->exact && series.planned < LEAST_TIMED_RUNS)
		series.planned = LEAST_TIMED_RUNS;
	if (series.exact)
		series.planned += 2;
	series.runs = xcalloc(series.planned, sizeof(*series.runs));
	return series;
}

static enum run_kind next_kind(const struct series *series)
{
	if (!series->exact || series->made == 0)
		return RUN_COUNTED;
	return series->made + 1 < series->planned ? RUN_UNTOUCHED : RUN_TRACED;
}

static bool went_well(const struct launch_outcome *outcome)
{
	return outcome->wait_status == 0 && !outcome->interrupted;
}

static int make_runs(struct series *series, const struct backend *backend, char *const command[],
		     struct launch_outcome *outcome)
{
	struct input_replay *replay = NULL;
	if (series->planned > 1 && !(replay = input_replay_open(command)))
		return EXIT_RLPROF_ERROR;
	int status;
	do {
		if (replay && input_replay_begin_run(replay) < 0) {
			status = EXIT_RLPROF_ERROR;
			break;
		}
		status = backend_run(backend, next_kind(series), command, outcome,
				     &series->runs[series->made]);
		series->made++;
		if (replay && input_replay_end_run(replay) < 0)
			status = EXIT_RLPROF_ERROR;
	} while (status == 0 && went_well(outcome) && series->made < series->planned);
	input_replay_close(replay);
	return status;
}

static void note_early_end(const struct series *series, const struct launch_outcome *last, size_t used,
			   struct measurement *summary)
{
	notes_add(&summary->notes,
		  (struct note){.code = last->interrupted ? NOTE_RUN_INTERRUPTED : NOTE_RUN_FAILED,
				.numbers = {(double)series->made, (double)series->planned, (double)used}});
}

static void summarise(struct series *series, char *const command[], const struct launch_outcome *last,
		      struct result *result)
{
	// A run that was cut short is reported only when there is no other.
	size_t usable = went_well(last) || series->made == 1 ? series->made : series->made - 1;
	struct measurement *summary = &series->runs[0];
	size_t timed = 1;
	bool exact = false;
	if (!series->exact) {
		timed = runs_all_did_same_work(series->runs, usable) ? usable : 1;
		summary = runs_combine(series->runs, usable);
	} else if (usable == series->planned) {
		const struct measurement *untouched = runs_combine(&series->runs[1], usable - 2);
		exact = runs_make_exact(summary, &series->runs[usable - 1], untouched);
		timed = exact ? usable - 2 : 1;
	}
	if (series->planned > 1 && !went_well(last))
		note_early_end(series, last, series->exact ? 1 : usable, summary);
	result_init(result, command, summary);
	result->runs = (int)timed;
	result->exact = exact;
}

int series_measure(const struct backend *backend, const struct run_options *options, struct result *result,
		   struct launch_outcome *outcome)
{
	struct series series = plan(backend, options);
	struct throttling throttling = throttling_start(sysroot());
	int status = make_runs(&series, backend, options->command, outcome);
	if (status == 0) {
		summarise(&series, options->command, outcome, result);
		throttling_note(&throttling, &result->notes);
	}
	for (size_t i = 0; i < series.made; i++)
		measurement_release(&series.runs[i]);
	free(series.runs);
	return status;
}

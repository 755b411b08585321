// Visits the benchmarks of some plans in rounds, until their results are stable or the time is up. Rounds
// spread each benchmark's samples over the whole time, so that a slow spell of the machine spoils no
// benchmark altogether.
#pragma once

#include "machine/best_rates.h"

struct survey {
	struct benchmark_plan plan;
	struct best_rates *rates; // for each benchmark
	double cpu_share;         // the mean over all samples
};

// The time that one survey is given.
enum { SURVEY_SECONDS = 2 };

// A cautious estimate of the time that it may take on a machine so large that it overruns.
double survey_longest_seconds(const struct benchmark_plan *plan);

// Fills in surveys whose plans are set; they take turns. Returns false, after a message, if they cannot run.
bool surveys_run(struct survey *surveys, int count);

void survey_release(struct survey *survey);

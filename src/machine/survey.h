// Visits the jobs of some plans in rounds, until their results are stable or the time is up. Rounds spread
// each job's samples over the whole time, so that a slow spell of the machine spoils no job altogether.
#pragma once

#include "machine/tally.h"

struct survey {
	struct plan plan;
	struct tally *tallies; // for each job
	double presence;       // the mean over all samples
};

// The time that one survey is given.
enum { SURVEY_SECONDS = 2 };

// A cautious estimate of the time that it may take on a machine so large that it overruns.
double survey_longest_seconds(const struct plan *plan);

// Fills in surveys whose plans are set; they take turns. Returns false, after a message, if they cannot run.
bool surveys_run(struct survey *surveys, int count);

void survey_release(struct survey *survey);

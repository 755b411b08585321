#include "machine/survey.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// Visits can agree by sharing one slow spell, so no job is taken as stable sooner.
enum { ROUNDS_BEFORE_STABLE = 6 };

struct fieldwork {
	struct team *team;
	struct visit *visits;
	double presence_sum, sample_count;
};

static bool is_stable(const struct job *job, const struct tally *tally)
{
	bool in_core = job->kind == JOB_CLOCK || job->kind == JOB_ARITHMETIC;
	return tally_spread(tally) <= (in_core ? 0.005 : 0.02);
}

// Returns whether any is wanted.
static bool choose_visits(const struct survey *survey, struct visit *visits, int round)
{
	bool any = false;
	for (size_t i = 0; i < survey->plan.job_count; i++) {
		visits[i].wanted = round < ROUNDS_BEFORE_STABLE ||
				   !is_stable(&survey->plan.jobs[i], &survey->tallies[i]);
		any |= visits[i].wanted;
	}
	return any;
}

static bool run_round(struct survey *survey, struct fieldwork *work)
{
	if (!team_run(work->team, work->visits))
		return false;
	for (size_t i = 0; i < survey->plan.job_count; i++) {
		if (!work->visits[i].wanted)
			continue;
		tally_add(&survey->tallies[i], &work->visits[i]);
		for (int sample = 0; sample < SAMPLES_PER_VISIT; sample++)
			work->presence_sum += work->visits[i].samples[sample].presence;
		work->sample_count += SAMPLES_PER_VISIT;
	}
	survey->presence = work->presence_sum / work->sample_count;
	return true;
}

static bool run_rounds(struct survey *surveys, struct fieldwork *work, int count, double deadline)
{
	bool unstable = true;
	for (int round = 0; unstable; round++) {
		unstable = false;
		for (int i = 0; i < count; i++) {
			if (round >= LEAST_ROUNDS && monotonic_seconds() > deadline)
				return true;
			if (!choose_visits(&surveys[i], work[i].visits, round))
				continue;
			if (!run_round(&surveys[i], &work[i]))
				return false;
			unstable = true;
		}
	}
	return true;
}

bool surveys_run(struct survey *surveys, int count, double seconds)
{
	double deadline = monotonic_seconds() + seconds;
	struct fieldwork *work = xcalloc(count, sizeof(*work));
	bool good = true;
	for (int i = 0; i < count && good; i++) {
		surveys[i].tallies = xcalloc(surveys[i].plan.job_count, sizeof(struct tally));
		work[i].visits = xcalloc(surveys[i].plan.job_count, sizeof(struct visit));
		work[i].team = team_create(&surveys[i].plan);
		good = work[i].team;
	}
	good = good && run_rounds(surveys, work, count, deadline);
	if (!good)
		print_error(
			"cannot run the microbenchmarks: %s; raise the limits on memory and threads, or give "
			"saved roofs with --machine",
			strerror(errno));
	for (int i = 0; i < count; i++) {
		team_free(work[i].team);
		free(work[i].visits);
	}
	free(work);
	return good;
}

void survey_release(struct survey *survey)
{
	plan_release(&survey->plan);
	free(survey->tallies);
	survey->tallies = NULL;
}

#include "machine/survey.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// However slow the machine, this many rounds are made.
enum { LEAST_ROUNDS = 2 };

// Visits can agree by sharing one slow spell, so no job is taken as stable sooner.
enum { ROUNDS_BEFORE_STABLE = 10 };

struct fieldwork {
	struct team *team;
	struct visit *visits;
	double presence_sum, sample_count;
};

static bool is_stable(const struct job *job, const struct tally *tally)
{
	bool in_core = job->kind == JOB_CLOCK || job->kind == JOB_ARITHMETIC || job->kind == JOB_INTEGER;
	return tally_spread(tally) <= (in_core ? 0.005 : 0.02);
}

// One that misses by a little now and then should not keep all others going.
static bool is_settled(const struct survey *survey)
{
	size_t stable = 0;
	for (size_t i = 0; i < survey->plan.job_count; i++)
		stable += is_stable(&survey->plan.jobs[i], &survey->tallies[i]);
	return stable >= survey->plan.job_count * 0.95;
}

// Jobs that stream many megabytes take ten times as long as the others, so after the first round they take
// turns. That leaves the quick ones more chances to meet the highest clock and an undisturbed core.
static void choose_visits(const struct plan *plan, struct visit *visits, int round)
{
	for (size_t i = 0; i < plan->job_count; i++) {
		const struct job *job = &plan->jobs[i];
		int period = job->kind == JOB_CAPACITY                             ? 4
			     : job->kind == JOB_STREAM && job->level == LEVEL_DRAM ? 2
										   : 1;
		visits[i].wanted = round == 0 || (round + i) % period == 0;
	}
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
	for (int round = 0;; round++) {
		bool settled = round + 1 >= ROUNDS_BEFORE_STABLE;
		for (int i = 0; i < count; i++) {
			if (round >= LEAST_ROUNDS && monotonic_seconds() > deadline)
				return true;
			choose_visits(&surveys[i].plan, work[i].visits, round);
			if (!run_round(&surveys[i], &work[i]))
				return false;
			settled = settled && is_settled(&surveys[i]);
		}
		if (settled)
			return true;
	}
}

double survey_longest_seconds(const struct plan *plan)
{
	// A round that begins just before the deadline is finished.
	double round = plan_seconds(plan, 1) - plan_seconds(plan, 0);
	return fmax(SURVEY_SECONDS + round, plan_seconds(plan, LEAST_ROUNDS));
}

bool surveys_run(struct survey *surveys, int count)
{
	double deadline = monotonic_seconds() + count * SURVEY_SECONDS;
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

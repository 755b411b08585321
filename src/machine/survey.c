#include "machine/survey.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// However slow the machine, this many rounds are made.
enum { LEAST_ROUNDS = 2 };

// Visits can agree by sharing one slow spell, so no benchmark is taken as stable sooner.
enum { ROUNDS_BEFORE_STABLE = 10 };

struct survey_state {
	struct team *team;
	struct benchmark_visit *visits;
	double cpu_share_sum, sample_count;
};

static bool is_stable(const struct benchmark *benchmark, const struct best_rates *rates)
{
	bool in_core = benchmark->kind == BENCHMARK_CLOCK || benchmark->kind == BENCHMARK_ARITHMETIC ||
		       benchmark->kind == BENCHMARK_INTEGER;
	return best_rates_spread(rates) <= (in_core ? 0.005 : 0.02);
}

// The survey may stop once 95% of its benchmarks are stable, so that one noisy benchmark does not keep all
// others going.
static bool is_settled(const struct survey *survey)
{
	size_t stable = 0;
	for (size_t i = 0; i < survey->plan.benchmark_count; i++)
		stable += is_stable(&survey->plan.benchmarks[i], &survey->rates[i]);
	return stable >= survey->plan.benchmark_count * 0.95;
}

// Benchmarks that stream many megabytes take ten times as long as the others, so after the first round they
// take turns. That leaves the quick ones more chances to meet the highest clock and an undisturbed core.
static void choose_visits(const struct benchmark_plan *plan, struct benchmark_visit *visits, int round)
{
	for (size_t i = 0; i < plan->benchmark_count; i++) {
		const struct benchmark *benchmark = &plan->benchmarks[i];
		int period = benchmark->kind == BENCHMARK_CAPACITY                                   ? 4
			     : benchmark->kind == BENCHMARK_STREAM && benchmark->level == LEVEL_DRAM ? 2
												     : 1;
		visits[i].wanted = round == 0 || (round + i) % period == 0;
	}
}

static bool run_round(struct survey *survey, struct survey_state *work)
{
	if (!team_run(work->team, work->visits))
		return false;
	for (size_t i = 0; i < survey->plan.benchmark_count; i++) {
		if (!work->visits[i].wanted)
			continue;
		best_rates_add(&survey->rates[i], &work->visits[i]);
		for (int sample = 0; sample < SAMPLES_PER_VISIT; sample++)
			work->cpu_share_sum += work->visits[i].samples[sample].cpu_share;
		work->sample_count += SAMPLES_PER_VISIT;
	}
	survey->cpu_share = work->cpu_share_sum / work->sample_count;
	return true;
}

static bool run_rounds(struct survey *surveys, struct survey_state *work, int count, double deadline)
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

double survey_longest_seconds(const struct benchmark_plan *plan)
{
	// A round that begins just before the deadline is finished.
	double round = plan_seconds(plan, 1) - plan_seconds(plan, 0);
	return fmax(SURVEY_SECONDS + round, plan_seconds(plan, LEAST_ROUNDS));
}

bool surveys_run(struct survey *surveys, int count)
{
	double deadline = monotonic_seconds() + count * SURVEY_SECONDS;
	struct survey_state *work = xcalloc(count, sizeof(*work));
	bool good = true;
	for (int i = 0; i < count && good; i++) {
		surveys[i].rates = xcalloc(surveys[i].plan.benchmark_count, sizeof(struct best_rates));
		work[i].visits = xcalloc(surveys[i].plan.benchmark_count, sizeof(struct benchmark_visit));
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
	free(survey->rates);
	survey->rates = NULL;
}

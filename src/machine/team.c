// Threads work in small steps for a common span of time, rather than on equal amounts, so that a slow or
// interrupted core costs only its own share.
#include "machine/team.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "machine/thread.h"
#include "machine/worker.h"
#include "util/util.h"

struct progress {
	double amount;
	double timed_seconds;   // in which the amount was done
	double present_seconds; // on the CPU
};

struct member {
	struct team *team;
	pthread_t thread;
	struct worker worker;
	struct progress (*progress)[SAMPLES_PER_VISIT]; // for each job
};

// Where the threads meet before a job's samples.
struct meeting {
	atomic_int arrived;
	_Atomic double start; // 0 until all have
};

struct team {
	const struct plan *plan;
	struct member *members;
	struct meeting *meetings;
	const struct visit *visits;
	pthread_mutex_t gate; // held while threads are started
	bool called_off;
};

struct team *team_create(const struct plan *plan)
{
	struct team *team = xcalloc(1, sizeof(*team));
	team->plan = plan;
	team->members = xcalloc(plan->threads, sizeof(*team->members));
	team->meetings = xcalloc(plan->job_count, sizeof(*team->meetings));
	pthread_mutex_init(&team->gate, NULL);
	for (int i = 0; i < plan->threads; i++) {
		struct member *member = &team->members[i];
		member->team = team;
		member->progress = xcalloc(plan->job_count, sizeof(*member->progress));
		if (!worker_init(&member->worker, plan, &plan->seats[i])) {
			team_free(team);
			errno = ENOMEM;
			return NULL;
		}
	}
	return team;
}

void team_free(struct team *team)
{
	if (!team)
		return;
	for (int i = 0; i < team->plan->threads; i++) {
		worker_release(&team->members[i].worker);
		free(team->members[i].progress);
	}
	pthread_mutex_destroy(&team->gate);
	free(team->meetings);
	free(team->members);
	free(team);
}

// Those who wait keep working, so that the load on shared caches and memory is steady from the start.
static double meet(struct meeting *meeting, int threads, struct worker *worker)
{
	if (atomic_fetch_add(&meeting->arrived, 1) + 1 == threads)
		meeting->start = monotonic_seconds();
	while (meeting->start == 0)
		worker_step(worker);
	return meeting->start;
}

static void visit_job(struct member *member, struct worker *worker, size_t index)
{
	const struct plan *plan = member->team->plan;
	const struct job *job = &plan->jobs[index];
	struct progress progress[SAMPLES_PER_VISIT] = {0};

	double best_pace = worker_warm_up(worker, job);
	double start = meet(&member->team->meetings[index], plan->threads, worker);
	for (int sample = 0; sample < SAMPLES_PER_VISIT;) {
		struct step step = worker_step(worker);
		double seconds = step.ended - step.began;
		if (!step_was_interrupted(step, best_pace)) {
			progress[sample].amount += step.amount;
			progress[sample].timed_seconds += step.ended - step.ready;
			progress[sample].present_seconds += seconds;
		}
		best_pace = fmin(best_pace, step_pace(step));
		sample = (int)fmin((step.ended - start) / job->sample_seconds, SAMPLES_PER_VISIT);
	}
	for (int sample = 0; sample < SAMPLES_PER_VISIT; sample++)
		member->progress[index][sample] = progress[sample];
}

static void *run_member(void *argument)
{
	struct member *member = argument;
	struct team *team = member->team;
	// On this thread's stack, it shares no cache line with another's.
	struct worker worker = member->worker;
	worker_take_seat(&worker);

	pthread_mutex_lock(&team->gate);
	pthread_mutex_unlock(&team->gate);
	for (size_t i = 0; i < team->plan->job_count && !team->called_off; i++)
		if (team->visits[i].wanted)
			visit_job(member, &worker, i);
	member->worker = worker;
	return NULL;
}

// Threads that were away for the whole sample are taken to be as fast as the others.
static struct sample sum_sample(const struct team *team, size_t job, int sample)
{
	const struct plan *plan = team->plan;
	double rate = 0, presence = 0;
	int present = 0;
	for (int i = 0; i < plan->threads; i++) {
		const struct progress *progress = &team->members[i].progress[job][sample];
		if (progress->timed_seconds > 0) {
			rate += progress->amount / progress->timed_seconds;
			presence += fmin(1, progress->present_seconds / plan->jobs[job].sample_seconds);
			present++;
		}
	}
	return (struct sample){present ? rate * plan->threads / present : 0, presence / plan->threads};
}

// Returns 0 or an error number.
static int run_members(struct team *team)
{
	int started = 0, error = 0;
	pthread_mutex_lock(&team->gate);
	while (started < team->plan->threads && !error) {
		struct member *member = &team->members[started];
		error = thread_start(&member->thread, run_member, member);
		started += !error;
	}
	team->called_off = error;
	pthread_mutex_unlock(&team->gate);

	for (int i = 0; i < started; i++)
		pthread_join(team->members[i].thread, NULL);
	return error;
}

bool team_run(struct team *team, struct visit *visits)
{
	team->visits = visits;
	for (size_t job = 0; job < team->plan->job_count; job++) {
		team->meetings[job].arrived = 0;
		team->meetings[job].start = 0;
	}
	errno = run_members(team);
	if (errno)
		return false;
	for (size_t job = 0; job < team->plan->job_count; job++)
		for (int sample = 0; sample < SAMPLES_PER_VISIT && visits[job].wanted; sample++)
			visits[job].samples[sample] = sum_sample(team, job, sample);
	return true;
}

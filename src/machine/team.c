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

struct sample_progress {
	double amount;
	double timed_seconds;  // in which the amount was done
	double on_cpu_seconds; // on the CPU
};

struct member {
	struct team *team;
	pthread_t thread;
	struct worker worker;
	struct sample_progress (*progress)[SAMPLES_PER_VISIT]; // for each benchmark
};

// The threads wait here for each other before a benchmark's samples.
struct barrier {
	atomic_int arrived;
	_Atomic double start; // 0 until all have
};

struct team {
	const struct benchmark_plan *plan;
	struct member *members;
	struct barrier *barriers;
	const struct benchmark_visit *visits;
	pthread_mutex_t gate; // held while threads are started
	bool called_off;
};

struct team *team_create(const struct benchmark_plan *plan)
{
	struct team *team = xcalloc(1, sizeof(*team));
	team->plan = plan;
	team->members = xcalloc(plan->threads, sizeof(*team->members));
	team->barriers = xcalloc(plan->benchmark_count, sizeof(*team->barriers));
	pthread_mutex_init(&team->gate, NULL);
	for (int i = 0; i < plan->threads; i++) {
		struct member *member = &team->members[i];
		member->team = team;
		member->progress = xcalloc(plan->benchmark_count, sizeof(*member->progress));
		if (!worker_init(&member->worker, plan, &plan->slots[i])) {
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
	free(team->barriers);
	free(team->members);
	free(team);
}

// Threads that wait keep running their kernel, so that the load on shared caches and memory is steady from
// the start.
static double wait_at_barrier(struct barrier *barrier, int threads, struct worker *worker)
{
	if (atomic_fetch_add(&barrier->arrived, 1) + 1 == threads)
		barrier->start = monotonic_seconds();
	while (barrier->start == 0)
		worker_step(worker);
	return barrier->start;
}

static void visit_benchmark(struct member *member, struct worker *worker, size_t index)
{
	const struct benchmark_plan *plan = member->team->plan;
	const struct benchmark *benchmark = &plan->benchmarks[index];
	struct sample_progress progress[SAMPLES_PER_VISIT] = {0};

	double best_unit_time = worker_warm_up(worker, benchmark);
	double start = wait_at_barrier(&member->team->barriers[index], plan->threads, worker);
	for (int sample = 0; sample < SAMPLES_PER_VISIT;) {
		struct worker_step step = worker_step(worker);
		double seconds = step.ended - step.began;
		if (!step_was_interrupted(step, best_unit_time)) {
			progress[sample].amount += step.amount;
			progress[sample].timed_seconds += step.ended - step.ready;
			progress[sample].on_cpu_seconds += seconds;
		}
		best_unit_time = fmin(best_unit_time, step_unit_time(step));
		sample = (int)fmin((step.ended - start) / benchmark->sample_seconds, SAMPLES_PER_VISIT);
	}
	for (int sample = 0; sample < SAMPLES_PER_VISIT; sample++)
		member->progress[index][sample] = progress[sample];
}

static void *run_member(void *argument)
{
	struct member *member = argument;
	struct team *team = member->team;
	// The worker is copied to this thread's stack, where it shares no cache line with another's.
	struct worker worker = member->worker;
	worker_bind(&worker);

	pthread_mutex_lock(&team->gate);
	pthread_mutex_unlock(&team->gate);
	for (size_t i = 0; i < team->plan->benchmark_count && !team->called_off; i++)
		if (team->visits[i].wanted)
			visit_benchmark(member, &worker, i);
	member->worker = worker;
	return NULL;
}

// Threads that were off their CPUs for the whole sample are taken to be as fast as the others.
static struct rate_sample sum_sample(const struct team *team, size_t benchmark, int sample)
{
	const struct benchmark_plan *plan = team->plan;
	double rate = 0, cpu_share = 0;
	int present = 0;
	for (int i = 0; i < plan->threads; i++) {
		const struct sample_progress *progress = &team->members[i].progress[benchmark][sample];
		if (progress->timed_seconds > 0) {
			rate += progress->amount / progress->timed_seconds;
			cpu_share += fmin(1, progress->on_cpu_seconds /
						     plan->benchmarks[benchmark].sample_seconds);
			present++;
		}
	}
	return (struct rate_sample){present ? rate * plan->threads / present : 0, cpu_share / plan->threads};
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

bool team_run(struct team *team, struct benchmark_visit *visits)
{
	team->visits = visits;
	for (size_t benchmark = 0; benchmark < team->plan->benchmark_count; benchmark++) {
		team->barriers[benchmark].arrived = 0;
		team->barriers[benchmark].start = 0;
	}
	errno = run_members(team);
	if (errno)
		return false;
	for (size_t benchmark = 0; benchmark < team->plan->benchmark_count; benchmark++)
		for (int sample = 0; sample < SAMPLES_PER_VISIT && visits[benchmark].wanted; sample++)
			visits[benchmark].samples[sample] = sum_sample(team, benchmark, sample);
	return true;
}

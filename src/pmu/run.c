// One run of a program under the counters that the probe chose.
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/parts.h"
#include "pmu/agent_service.h"
#include "pmu/probe.h"
#include "pmu/profile.h"
#include "pmu/region_readings.h"
#include "pmu/steps.h"
#include "pmu/totals.h"
#include "pmu/uncore.h"
#include "regions/collect.h"
#include "util/util.h"

// User time comes in ticks, and includes the moments before the exec.
static const double user_slack_seconds = 0.02;
static const double least_dram_high = 64;

struct counted_run {
	struct pmu *pmu;
	const struct stretch *stretch;
	const struct pmu_listing *listing;
	struct sample_profile profile;
	int sampling_error;
	struct counters counters;
	struct uncore_run uncore;
	struct agent_service agent;
	double started;
	struct step_clock clock;
	struct counter_steps core_steps, uncore_steps;
	uint64_t end_ns;
	bool was_followed, was_refused;
};

// NULL if this process is not to read the memory controllers.
static struct counter_source *uncore_to_read(const struct pmu *pmu)
{
	return pmu->leaves_uncore_to_other_rank ? NULL : pmu->uncore;
}

static void read_step(struct counted_run *run, size_t step)
{
	counter_steps_read(&run->core_steps, &run->counters, step);
	if (run->uncore.counters)
		counter_steps_read(&run->uncore_steps, run->uncore.counters, step);
}

static void start_steps(struct counted_run *run)
{
	read_step(run, 0);
	run->started = monotonic_seconds();
}

// On the kind of core with the most room, or 0 if some kind has none.
static int events_sampled_at_once(const struct pmu *pmu)
{
	int most = 0;
	for (const struct pmu_core *core = pmu->cores; core < pmu->cores + pmu->table.core_count; core++) {
		int at_once = plan_room_for_samples(&core->plan).at_once;
		if (core->plan.group_count && !at_once)
			return 0;
		most = at_once > most ? at_once : most;
	}
	return most;
}

// Beside sampled events the counters are pinned, so that the total is counted all of the time.
static void take_planned_counters(struct counted_run *run, bool beside_samples)
{
	const struct pmu *pmu = run->pmu;
	for (const struct pmu_core *core = pmu->cores; core < pmu->cores + pmu->table.core_count; core++) {
		size_t count =
			beside_samples ? plan_room_for_samples(&core->plan).kept : core->plan.counters.count;
		for (size_t i = 0; i < count; i++) {
			struct counter counter = core->plan.counters.items[i];
			counter.is_pinned = beside_samples;
			counters_append(&run->counters, &counter);
		}
	}
}

static int open_counters(struct counted_run *run, pid_t child, struct failure *failure)
{
	struct counter_source *uncore = uncore_to_read(run->pmu);
	if (counters_open(&run->counters, child, failure) < 0 ||
	    (uncore && uncore_start(&run->uncore, &uncore->counters, failure) < 0))
		return -1;
	start_steps(run);
	return 0;
}

static int attach_counters(struct counted_run *run, pid_t child)
{
	struct failure failure = {0};
	if (open_counters(run, child, &failure) == 0)
		return 0;
	print_error("cannot attach the PMU's counters: %s; %s", failure.reason,
		    *failure.fix ? failure.fix : "see 'rlprof doctor'");
	return -1;
}

static int attach(void *context, pid_t child)
{
	struct counted_run *run = context;
	struct sampler *sampler = &run->profile.sampler;
	bool is_delayed = run->stretch->delay;
	run->sampling_error = sampler_open(sampler, child, is_delayed) < 0 ? errno : 0;
	int at_once = run->sampling_error ? 0 : events_sampled_at_once(run->pmu);
	take_planned_counters(run, at_once > 0);
	if (attach_counters(run, child) < 0)
		return -1;
	if (at_once > 0)
		sampler_add_counters(sampler, &run->counters, at_once, child, is_delayed);
	return agent_service_start(&run->agent, &run->counters, run->uncore.counters);
}

static int exec_program(void *context, const char *path, char *const argv[], char *const envp[])
{
	const struct counted_run *run = context;
	// The agent would count regions from the program's start.
	return run->stretch->delay ? execve(path, argv, envp)
				   : agent_service_exec(&run->agent, path, argv, envp);
}

// The counters have run from the start, which is how they follow every thread and child.
static void begin_late(void *context, const struct process_tree *tree __attribute__((unused)))
{
	struct counted_run *run = context;
	sampler_begin(&run->profile.sampler);
	counters_read(&run->counters);
	if (run->uncore.counters)
		uncore_restart(&run->uncore);
	start_steps(run);
}

static void poll_counters(void *context)
{
	struct counted_run *run = context;
	profile_collect(&run->profile, &run->clock, monotonic_seconds() - run->started);
	double now = monotonic_seconds() - run->started, cost = -thread_cpu_seconds();
	if (!step_clock_is_due(&run->clock, now))
		return;
	read_step(run, run->clock.open + 1);
	if (!step_clock_advance(&run->clock, now, cost + thread_cpu_seconds()))
		return;
	counter_steps_pair(&run->core_steps, &run->counters);
	if (run->uncore.counters)
		counter_steps_pair(&run->uncore_steps, run->uncore.counters);
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static void record_times(const struct launch_outcome *outcome, double followed_seconds,
			 struct measurement *measurement)
{
	measurement->user_seconds = seconds_of(outcome->usage.ru_utime);
	measurement->system_seconds = seconds_of(outcome->usage.ru_stime);
	measurement->page_faults = (double)(outcome->usage.ru_minflt + outcome->usage.ru_majflt);
	// The counters also follow children that nobody waited for.
	double working = fmax(measurement->user_seconds + measurement->system_seconds, followed_seconds);
	measurement->total.seconds = exactly(outcome->wall_seconds);
	measurement->total.working_seconds = working;
	// With several threads, CPU time does not tell whether all of them ever rested at once.
	if (working <= outcome->wall_seconds)
		measurement->idle_seconds = outcome->wall_seconds - working;
}

// Linux silently takes the counters off a process that becomes privileged. Returns whether most of the
// program was followed.
static bool check_following(double followed_seconds, struct measurement *measurement)
{
	double user = measurement->user_seconds - user_slack_seconds;
	// Counters that Linux removes at the first exec have still run for some microseconds.
	bool began = followed_seconds > 0.02 * measurement->total.working_seconds;
	if (began && followed_seconds >= 0.9 * user)
		return true;
	measurement->incomplete = true;
	notes_add(&measurement->notes,
		  (struct note){.code = NOTE_COUNTERS_LOST,
				.numbers = {followed_seconds, measurement->total.working_seconds}});
	return began && followed_seconds >= 0.5 * user;
}

static void widen_dram_range(const struct pmu *pmu, struct estimate *bytes)
{
	if (pmu->uncore)
		*bytes = trials_widen(&pmu->uncore->trials, *bytes);
	struct estimate counted = *bytes;
	for (const struct pmu_core *core = pmu->cores; core < pmu->cores + pmu->table.core_count; core++) {
		if (core->plan.has_dram) {
			struct estimate widened = trials_widen(&core->dram->trials_in_plan, counted);
			bytes->low = fmin(bytes->low, widened.low);
			bytes->high = fmax(bytes->high, widened.high);
		}
	}
	if (bytes->high < least_dram_high)
		bytes->high = least_dram_high;
}

static void widen(struct estimate *estimate, struct estimate doubt)
{
	estimate->low *= doubt.low;
	estimate->high *= doubt.high;
}

// For the recent readings of the core's counters. Their notes would repeat those of the whole run.
static struct counts count_recent(struct counted_run *run, double seconds)
{
	struct measurement part;
	measurement_init(&part);
	part.dram_source = pmu_supply(run->pmu).dram;
	part.total.seconds = exactly(seconds);
	if (run->was_followed) {
		part.total.working_seconds = totals_followed_seconds(&run->counters);
		totals_from_counters(&run->counters, run->pmu->hybrid, &part);
	}
	measurement_release(&part);
	return part.total;
}

static void count_region(struct counts *counts, int id, void *context)
{
	struct counted_run *run = context;
	const struct agent_shared *shared = run->agent.shared;
	struct estimate doubt = region_readings_load(&run->counters, KIND_CORE, shared, id, run->end_ns);
	*counts = count_recent(run, region_seconds(shared, id, run->end_ns));
	widen(&counts->flops, doubt);
	if (uncore_to_read(run->pmu)) {
		doubt = region_readings_load(run->uncore.counters, KIND_UNCORE, shared, id, run->end_ns);
		uncore_count_recent(&run->uncore, counts);
	}
	widen(&counts->dram_bytes, doubt);
	widen_dram_range(run->pmu, &counts->dram_bytes);
}

// A step in which the program never ran has no readings to scale, and did nothing.
static struct counts count_step(struct counted_run *run, size_t step, const struct counts *total)
{
	double seconds = step_seconds(&run->clock, step);
	counter_steps_load(&run->core_steps, &run->counters, step);
	struct counts counts = totals_followed_seconds(&run->counters) > 0 ? count_recent(run, seconds)
									   : counts_share(total, 0);
	counts.seconds = exactly(seconds);
	if (run->uncore.counters) {
		counter_steps_load(&run->uncore_steps, run->uncore.counters, step);
		uncore_count_recent(&run->uncore, &counts);
	}
	widen_dram_range(run->pmu, &counts.dram_bytes);
	return counts;
}

static void record_regions(struct counted_run *run, const struct launch_outcome *outcome,
			   struct measurement *measurement)
{
	// A program that is still running goes on using its table.
	struct region_table *table = &run->agent.shared->table, *copy = NULL;
	if (outcome->is_running) {
		table = copy = memcpy(xcalloc_aligned(_Alignof(struct region_table), sizeof(*copy)), table,
				      sizeof(*copy));
		regions_excuse_unbalanced(copy);
	}
	regions_collect(measurement, table, count_region, run);
	free(copy);
	if (agent_service_was_out_of_reach(&run->agent))
		notes_add(&measurement->notes,
			  (struct note){.code = NOTE_REGIONS_UNREACHABLE, .numbers = {getpid()}});
	if (run->agent.shared->has_several_threads)
		notes_add_code(&measurement->notes, NOTE_REGIONS_IN_THREADS);
}

static void record_total(struct counted_run *run, const struct launch_outcome *outcome,
			 struct measurement *measurement)
{
	const struct pmu *pmu = run->pmu;
	measurement->flop_source = FLOPS_FROM_PMU;
	measurement->dram_source = pmu_supply(pmu).dram;
	counters_read(&run->counters);
	double followed_seconds = totals_followed_seconds(&run->counters);
	record_times(outcome, followed_seconds, measurement);
	if (uncore_to_read(pmu))
		uncore_finish(&run->uncore, outcome->is_running, measurement);
	else if (pmu->uncore)
		notes_add_code(&measurement->notes, NOTE_DRAM_IN_OTHER_RANK);
	run->was_followed = check_following(followed_seconds, measurement);
	if (run->was_followed)
		totals_from_counters(&run->counters, pmu->hybrid, measurement);
	widen_dram_range(pmu, &measurement->total.dram_bytes);
	if (uncore_to_read(pmu))
		widen_dram_range(pmu, &measurement->sockets.bytes);
	if (measurement->dram_source == DRAM_FROM_NOWHERE)
		notes_add_code(&measurement->notes, NOTE_NO_DRAM_COUNTER);
	for (const struct pmu_core *core = pmu->cores; core < pmu->cores + pmu->table.core_count; core++)
		if (core->plan.group_count && core->type->note)
			note_add_text(notes_add_code(&measurement->notes, NOTE_CPU_CAVEAT), "%s",
				      core->type->note);
}

static void record_counts(struct counted_run *run, const struct launch_outcome *outcome,
			  struct measurement *measurement)
{
	run->end_ns = (uint64_t)(1e9 * monotonic_seconds());
	step_clock_stop(&run->clock, outcome->wall_seconds);
	read_step(run, run->clock.open + 1);
	record_total(run, outcome, measurement);
	profile_keep_counts(&run->profile);
	for (size_t step = 0; step <= run->clock.open; step++)
		parts_add(&measurement->timeline, NULL)->point.counts =
			count_step(run, step, &measurement->total);
	record_regions(run, outcome, measurement);
}

static void record_samples(struct counted_run *run, struct measurement *measurement)
{
	if (run->sampling_error)
		note_add_text(notes_add_code(&measurement->notes, NOTE_NO_SAMPLES), "%s",
			      strerror(run->sampling_error));
	if (run->was_followed)
		profile_describe(&run->profile, &run->clock, run->listing, measurement);
}

static void record_so_far(void *context, const struct launch_outcome *outcome,
			  struct measurement *measurement)
{
	record_counts(context, outcome, measurement);
	record_samples(context, measurement);
}

static void release(struct counted_run *run)
{
	counter_steps_release(&run->core_steps);
	counter_steps_release(&run->uncore_steps);
	uncore_release(&run->uncore);
	counters_release(&run->counters);
	profile_release(&run->profile);
}

// Counters that passed the probe may still be refused, and the translator can do without them.
static int attach_joint(void *context, pid_t child)
{
	struct counted_run *run = context;
	run->was_refused = open_counters(run, child, &(struct failure){0}) < 0;
	return 0;
}

static void begin_joint(void *context, const struct process_tree *tree)
{
	struct counted_run *run = context;
	if (!run->was_refused)
		begin_late(run, tree);
}

static void record_joint(void *context, const struct launch_outcome *outcome, struct measurement *measurement)
{
	struct counted_run *run = context;
	struct measurement seen;
	measurement_init(&seen);
	if (run->was_refused)
		seen.dram_source = pmu_supply(run->pmu).dram;
	else
		record_total(run, outcome, &seen);
	if (seen.incomplete)
		counts_init(&seen.total);
	// The range was doubled to allow for a write-back of each line. The simulation supplies the
	// write-backs, so that is undone.
	if (notes_find(&seen.notes, NOTE_DRAM_READS_ONLY))
		seen.total.dram_bytes.high /= 2;
	measurement->joint = (struct joint){.dram_source = seen.dram_source, .measured = seen.total};
	if (seen.dram_source == DRAM_FROM_UNCORE)
		measurement->joint.others_seconds =
			fmax(seen.sockets.busy_seconds - seen.total.working_seconds, 0);
	for (size_t i = 0; i < seen.notes.count; i++)
		if (note_is_about_measured_dram(&seen.notes.items[i]))
			notes_add(&measurement->notes, seen.notes.items[i]);
	measurement_release(&seen);
}

struct observer *pmu_observer_new(struct pmu *pmu)
{
	struct counted_run *run = xcalloc(1, sizeof(*run));
	run->pmu = pmu;
	take_planned_counters(run, false);
	struct observer *observer = xcalloc(1, sizeof(*observer));
	*observer = (struct observer){run, attach_joint, begin_joint, record_joint};
	return observer;
}

void pmu_observer_free(struct observer *observer)
{
	if (!observer)
		return;
	release(observer->context);
	free(observer->context);
	free(observer);
}

int pmu_run(struct pmu *pmu, char *const argv[], const struct stretch *stretch,
	    const struct pmu_listing *listing, struct launch_outcome *outcome,
	    struct measurement *measurement)
{
	struct counted_run run = {.pmu = pmu, .stretch = stretch, .listing = listing};
	int status = EXIT_RLPROF_ERROR;
	struct launch_hooks hooks = {.context = &run,
				     .stretch = *stretch,
				     .attach = attach,
				     .execve = exec_program,
				     .begin = begin_late,
				     .poll = poll_counters,
				     .measure_so_far = record_so_far};
	if (agent_service_open(&run.agent) == 0)
		status = launch_run(argv, &hooks, outcome);
	if (status == 0) {
		record_counts(&run, outcome, measurement);
		profile_collect(&run.profile, &run.clock, outcome->wall_seconds);
		record_samples(&run, measurement);
	}
	agent_service_close(&run.agent);
	release(&run);
	return status;
}

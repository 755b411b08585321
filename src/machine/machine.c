// Decides when to measure, and keeps what was measured.
#include "machine/machine.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/allotment.h"
#include "machine/core_survey.h"
#include "machine/findings.h"
#include "machine/host.h"
#include "machine/store.h"
#include "util/util.h"

// At first use: one thread, all threads, and perhaps the program's own count.
enum { MOST_COUNTS = 3 };

struct machine {
	struct allotment allotment;
	int *last_cache_of_cpu, cpu_count;
	char *file_name;
	struct roofs roofs;
	double opened_at; // seconds since 1970
	bool quiet;
	bool unmeasurable; // an attempt failed, and the user was told
	bool unsaved;      // an attempt to save failed, so the file may be behind `roofs`
	bool core_tried;   // this process has measured the core, or failed to
};

struct thread_count_list {
	int threads[MOST_COUNTS], count;
};

static void map_last_caches(struct machine *machine)
{
	const struct topology *whole = &machine->allotment.whole;
	for (int i = 0; i < whole->count; i++)
		if (whole->cpus[i].number >= machine->cpu_count)
			machine->cpu_count = whole->cpus[i].number + 1;
	machine->last_cache_of_cpu = xcalloc(machine->cpu_count, sizeof(int));
	for (int i = 0; i < whole->count; i++)
		machine->last_cache_of_cpu[whole->cpus[i].number] =
			whole->cpus[i].instance[SHARED_LAST_CACHE];
}

static void forget_roofs(struct machine *machine)
{
	roofs_release(&machine->roofs);
	machine->roofs.cpu = xstrdup(machine->allotment.cpu_name);
	machine->roofs.caches = machine_caches(machine);
}

struct machine *machine_open(bool quiet)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));
	if (!allotment_read(&machine->allotment)) {
		free(machine);
		return NULL;
	}
	machine->quiet = quiet;
	machine->opened_at = host_time();
	machine->file_name = xasprintf("roofs-%016" PRIx64 ".json", allotment_key(&machine->allotment));
	map_last_caches(machine);
	forget_roofs(machine);
	return machine;
}

void machine_close(struct machine *machine)
{
	if (!machine)
		return;
	allotment_release(&machine->allotment);
	roofs_release(&machine->roofs);
	free(machine->last_cache_of_cpu);
	free(machine->file_name);
	free(machine);
}

struct cache_sizes machine_caches(const struct machine *machine)
{
	const size_t *size = machine->allotment.placement.cpus[0].size;
	return (struct cache_sizes){size[SHARED_L1], size[SHARED_L2], size[SHARED_L3]};
}

const int *machine_last_cache_of_cpu(const struct machine *machine, int *cpu_count)
{
	*cpu_count = machine->cpu_count;
	return machine->last_cache_of_cpu;
}

int machine_last_cache_count(const struct machine *machine)
{
	const struct topology *placement = &machine->allotment.placement;
	return topology_instances(placement, placement->count, SHARED_LAST_CACHE);
}

int machine_most_threads(const struct machine *machine)
{
	return machine->allotment.granted_threads;
}

static void load_roofs(struct machine *machine)
{
	json_t *json = store_load(machine->file_name);
	struct roofs saved;
	char *problem = roofs_from_json(json, &saved);
	if (!problem) {
		roofs_release(&machine->roofs);
		machine->roofs = saved;
	}
	free(problem);
	json_decref(json);
}

static int runnable_threads(const struct machine *machine, int threads)
{
	return (int)fmax(1, fmin(threads, machine->allotment.most_threads));
}

static void add_count(struct thread_count_list *counts, int threads)
{
	for (int i = 0; i < counts->count; i++)
		if (counts->threads[i] == threads)
			return;
	counts->threads[counts->count++] = threads;
}

static struct thread_count_list counts_for_run(const struct machine *machine, int threads)
{
	struct thread_count_list counts = {0};
	add_count(&counts, 1);
	add_count(&counts, machine_most_threads(machine));
	add_count(&counts, runnable_threads(machine, threads));
	return counts;
}

// Surveys take turns if memory allows, which spreads each over a longer time.
static bool run_surveys(const struct machine *machine, struct survey *surveys, int count)
{
	double bytes = 0;
	for (int i = 0; i < count; i++)
		bytes += plan_working_set(&surveys[i].plan, LEVEL_DRAM);
	int together = bytes <= machine->allotment.memory ? count : 1;
	for (int i = 0; i < count; i += together)
		if (!surveys_run(&surveys[i], together))
			return false;
	return true;
}

static void announce(const char *what, struct thread_count_list counts, double seconds)
{
	fprintf(stderr, "rlprof: measuring %s for ", what);
	for (int i = 0; i < counts.count; i++)
		fprintf(stderr, "%s%d",
			i == 0                 ? ""
			: i + 1 < counts.count ? ", "
					       : " and ",
			counts.threads[i]);
	fprintf(stderr, " thread%s (up to %.0f s)\n", counts.threads[counts.count - 1] == 1 ? "" : "s",
		ceil(seconds));
}

static bool survey_counts(const struct machine *machine, const char *what, struct thread_count_list counts,
			  void (*add_benchmarks)(struct benchmark_plan *), struct survey *surveys,
			  double later_seconds)
{
	double seconds = later_seconds;
	for (int i = 0; i < counts.count; i++) {
		surveys[i].plan = plan_threads(&machine->allotment.placement, counts.threads[i],
					       machine->allotment.memory);
		add_benchmarks(&surveys[i].plan);
		seconds += survey_longest_seconds(&surveys[i].plan);
	}
	if (!machine->quiet)
		announce(what, counts, seconds);
	return run_surveys(machine, surveys, counts.count);
}

// The caller holds the lock.
static void save_roofs(struct machine *machine)
{
	if (store_save(machine->file_name, roofs_to_json(&machine->roofs)) || machine->unsaved)
		return;
	machine->unsaved = true;
	if (machine->quiet)
		return;
	const char *cause = strerror(errno);
	char *directory = store_path("");
	print_error("cannot save the roofs in %s: %s; each run measures them until XDG_CACHE_HOME names a "
		    "writable directory with room",
		    directory ? directory : "~/.cache", directory ? cause : "HOME is not set");
	free(directory);
}

static bool may_measure_core(const struct machine *machine)
{
	return !machine->unmeasurable && !machine->core_tried && core_survey_is_possible(&machine->allotment);
}

static bool lacks_core(const struct machine *machine)
{
	return !core_is_known(&machine->roofs.core) && may_measure_core(machine);
}

// The core's figures are as doubtful as the roofs that were measured with them.
static bool core_is_due(const struct machine *machine, struct thread_count_list counts)
{
	bool was_busy = false;
	for (int i = 0; i < counts.count; i++) {
		const struct roof_conditions *old = roofs_find_conditions(&machine->roofs, counts.threads[i]);
		was_busy |= old && old->busy;
	}
	return lacks_core(machine) || (was_busy && may_measure_core(machine));
}

static void measure_core(struct machine *machine)
{
	machine->core_tried = true;
	core_survey_run(&machine->allotment, &machine->roofs.core);
}

// The caller holds the lock, here and in the next function.
static void add_core_and_save(struct machine *machine)
{
	if (!machine->quiet)
		fprintf(stderr, "rlprof: measuring this machine's core (up to %d s)\n", CORE_SURVEY_SECONDS);
	measure_core(machine);
	save_roofs(machine);
}

static void measure_and_save(struct machine *machine, struct thread_count_list counts)
{
	struct survey surveys[MOST_COUNTS] = {0};
	bool with_core = core_is_due(machine, counts);
	machine->unmeasurable =
		!survey_counts(machine, "this machine's roofs", counts, plan_add_roof_benchmarks, surveys,
			       with_core ? CORE_SURVEY_SECONDS : 0);
	if (!machine->unmeasurable) {
		findings_record(surveys, counts.count, machine->allotment.cpu_quota, &machine->roofs);
		if (with_core)
			measure_core(machine);
		save_roofs(machine);
	}
	for (int i = 0; i < counts.count; i++)
		survey_release(&surveys[i]);
}

// The second measurement may follow at once, the third after a minute, the fourth after ten, and so on up to
// a week. Otherwise a machine that is always busy would slow down every run.
static bool may_measure_again(const struct machine *machine, const struct roof_conditions *conditions)
{
	const double minute = 60, week = 7 * 24 * 60 * minute;
	double wait =
		conditions->measurements < 2 ? 0 : fmin(week, minute * pow(10, conditions->measurements - 2));
	return machine->opened_at > conditions->measured_at + wait;
}

static bool needs_measuring(const struct machine *machine, int threads)
{
	const struct roof_conditions *conditions = roofs_find_conditions(&machine->roofs, threads);
	// Every CPU has this integer roof, unless an earlier release saved the file.
	if (!conditions || !roofs_find_integer(&machine->roofs, threads, ELEMENT_INT32, WIDTH_128))
		return true;
	if (!conditions->busy || !may_measure_again(machine, conditions))
		return false;
	// Busy roofs are measured again when enough CPUs are idle. A machine that never has that many is
	// tried again after an hour, which may still meet a quieter moment.
	const double hour = 3600;
	return machine->opened_at > conditions->measured_at + hour ||
	       host_other_running_tasks("") + machine_most_threads(machine) <= machine->allotment.whole.count;
}

static struct thread_count_list missing_counts(const struct machine *machine, int threads)
{
	struct thread_count_list wanted = counts_for_run(machine, threads), missing = {0};
	for (int i = 0; i < wanted.count && !machine->unmeasurable; i++)
		if (needs_measuring(machine, wanted.threads[i]))
			add_count(&missing, wanted.threads[i]);
	return missing;
}

const struct roofs *machine_roofs(struct machine *machine, int threads)
{
	if (machine->roofs.conditions_count == 0)
		load_roofs(machine);
	if (missing_counts(machine, threads).count == 0 && !lacks_core(machine))
		return &machine->roofs;

	int lock = store_lock();
	load_roofs(machine); // whoever held the lock may have done the work
	struct thread_count_list missing = missing_counts(machine, threads);
	if (missing.count > 0)
		measure_and_save(machine, missing);
	else if (lacks_core(machine))
		add_core_and_save(machine);
	store_unlock(lock);
	return &machine->roofs;
}

bool machine_recheck_roofs(struct machine *machine, int threads)
{
	threads = runnable_threads(machine, threads);
	const struct roof_conditions *conditions = roofs_find_conditions(&machine->roofs, threads);
	if (machine->unmeasurable || (conditions && !may_measure_again(machine, conditions)))
		return false;

	int lock = store_lock();
	load_roofs(machine);
	conditions = roofs_find_conditions(&machine->roofs, threads);
	if (!conditions || may_measure_again(machine, conditions))
		measure_and_save(machine, (struct thread_count_list){{threads}, 1});
	store_unlock(lock);
	return true;
}

bool machine_measure_roofs(struct machine *machine)
{
	int lock = store_lock();
	forget_roofs(machine);
	machine->core_tried = false;
	measure_and_save(machine, counts_for_run(machine, 1));
	store_unlock(lock);
	return !machine->unmeasurable;
}

static bool passes_roofs(const struct survey *survey, const struct roofs *roofs)
{
	struct sweep sweep = {0};
	findings_record_sweep(survey, roofs, &sweep);
	bool passes = false;
	for (size_t i = 0; i < sweep.count; i++)
		passes |= sweep.points[i].gflops > MACHINE_RECHECK_FRACTION * sweep.points[i].roof_gflops;
	free(sweep.points);
	return passes;
}

// The machine may have been faster during the sweep than when its roofs were measured again, so what the
// sweep reached counts too.
static void raise_to_sweep(struct machine *machine, const struct survey *survey)
{
	int lock = store_lock();
	if (!machine->unsaved)
		load_roofs(machine); // another rlprof may have saved more since
	findings_raise_to_sweep(survey, &machine->roofs);
	save_roofs(machine);
	store_unlock(lock);
}

bool machine_sweep(struct machine *machine, struct sweep *sweep)
{
	const struct roofs *roofs = machine_roofs(machine, 1);
	struct thread_count_list counts = counts_for_run(machine, 1);
	struct survey surveys[MOST_COUNTS] = {0};
	int lock = store_lock();
	bool done = survey_counts(machine, "the sweep", counts, plan_add_sweep_benchmarks, surveys, 0);
	store_unlock(lock);

	*sweep = (struct sweep){0};
	for (int i = 0; i < counts.count && done; i++) {
		if (passes_roofs(&surveys[i], roofs)) {
			machine_recheck_roofs(machine, counts.threads[i]);
			raise_to_sweep(machine, &surveys[i]);
		}
		findings_record_sweep(&surveys[i], roofs, sweep);
	}
	for (int i = 0; i < counts.count; i++)
		survey_release(&surveys[i]);
	return done;
}

#include "cli/backend.h"

#include "util/launcher.h"
#include "util/util.h"

// Finds the counters for a joint run. A rank does without the memory controllers, which would give it the
// traffic of its whole node.
static int find_joint_counters(struct backend *backend, const struct run_options *options)
{
	struct pmu *pmu = pmu_probe(&(struct pmu_options){.events_directory = options->events_directory,
							  .without_uncore = job_rank() >= 0});
	if (!pmu)
		return -1;
	if (!pmu_suffices(pmu))
		pmu_free(pmu);
	else if (options->delay && instrument_cannot_take_over())
		backend->pmu = pmu;
	else
		backend->joint_pmu = pmu;
	return 0;
}

static int choose_source(struct backend *backend, const struct run_options *options)
{
	if (options->isa && !(backend->instrument.isa = instrument_find_isa(options->isa)))
		return -1;
	const char *no_instrument = options->backend == BACKEND_PMU ? NULL : instrument_unavailable();
	if (options->backend == BACKEND_INSTRUMENT || options->caches.l1 || options->isa) {
		if (no_instrument)
			print_error("%s", no_instrument);
		return no_instrument ? -1 : 0;
	}
	if (options->backend == BACKEND_AUTO && !no_instrument)
		return find_joint_counters(backend, options);

	backend->pmu = pmu_probe(&(struct pmu_options){.events_directory = options->events_directory,
						       .prefer_precision = options->split_precision});
	if (!backend->pmu)
		return -1;
	if (!pmu_unavailable(backend->pmu))
		return 0;
	print_error("%s", pmu_unavailable(backend->pmu));
	if (no_instrument)
		print_error("%s", no_instrument);
	return -1;
}

int backend_choose(struct backend *backend, const struct run_options *options)
{
	*backend = (struct backend){.instrument.caches = options->caches,
				    .stretch = {.delay = options->delay, .duration = options->duration}};
	if (choose_source(backend, options) < 0)
		return -1;
	const char *obstacle = options->delay && !backend->pmu ? instrument_cannot_take_over() : NULL;
	if (obstacle)
		print_error("%s", obstacle);
	return obstacle ? -1 : 0;
}

void backend_release(struct backend *backend)
{
	pmu_free(backend->pmu);
	pmu_free(backend->joint_pmu);
	backend->pmu = backend->joint_pmu = NULL;
}

static double seconds_in(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static int run_untouched(char *const command[], const struct observer *observer,
			 struct launch_outcome *outcome, struct measurement *measurement)
{
	int status = pmu_time_regions(command, observer, outcome, measurement);
	measurement->total.seconds = exactly(outcome->wall_seconds);
	measurement->user_seconds = seconds_in(outcome->usage.ru_utime);
	measurement->system_seconds = seconds_in(outcome->usage.ru_stime);
	measurement->page_faults = (double)(outcome->usage.ru_minflt + outcome->usage.ru_majflt);
	return status;
}

static int run_observed(const struct backend *backend, enum run_kind kind, const struct observer *observer,
			char *const command[], struct launch_outcome *outcome,
			struct measurement *measurement)
{
	// With --isa, a native run would see the real CPU and so time other code. It is translated too.
	if (kind == RUN_UNTOUCHED && !backend->instrument.isa)
		return run_untouched(command, observer, outcome, measurement);
	struct instrument_options options = backend->instrument;
	options.stretch = backend->stretch;
	options.observer = observer;
	options.trace_everything = kind == RUN_TRACED;
	return instrument_run(command, &options, outcome, measurement);
}

int backend_run(const struct backend *backend, enum run_kind kind, char *const command[],
		struct launch_outcome *outcome, struct measurement *measurement)
{
	measurement_init(measurement);
	struct pmu_listing listing = {backend->instrument.kept_functions, backend->instrument.own_globs};
	if (backend->pmu)
		return pmu_run(backend->pmu, command, &backend->stretch, &listing, outcome, measurement);
	struct observer *observer = backend->joint_pmu ? pmu_observer_new(backend->joint_pmu) : NULL;
	int status = run_observed(backend, kind, observer, command, outcome, measurement);
	pmu_observer_free(observer);
	return status;
}

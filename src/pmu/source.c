#include "pmu/source.h"

#include <stdlib.h>

#include "pmu/affinity.h"

static int encode_source(const struct pmu *pmu, struct counter_source *source)
{
	const struct event_set *set = source->set;
	if (set->role == ROLE_UNCORE)
		return counters_add_uncore(&source->counters, set, &source->failure);
	return counters_add_core(&source->counters, set, pmu->cores[set->core].pmu, &source->failure);
}

static int run_trials(struct pmu *pmu, struct counter_source *source, struct counters *plan,
		      struct trials *trials, struct failure *failure)
{
	int core = source->set->core;
	hwloc_bitmap_t cpus = core < 0 ? affinity_get() : hwloc_bitmap_dup(pmu->cores[core].cpus);
	int status = selftest_run((struct selftest_subject){&source->counters, plan, cpus}, &pmu->buffer,
				  trials, failure);
	hwloc_bitmap_free(cpus);
	return status;
}

// `plan` is NULL for the trials of the source alone.
static int obtain_trials(struct pmu *pmu, struct counter_source *source, struct counters *plan,
			 struct failure *failure)
{
	struct trials *trials = plan ? &source->trials_in_plan : &source->trials;
	char *key = saved_trials_key(source->set, plan ? plan : &source->counters);
	int status = 0;
	if (pmu->options.test_everything || !saved_trials_find(&pmu->saved, key, trials)) {
		saved_trials_lock(&pmu->saved);
		status = run_trials(pmu, source, plan, trials, failure);
		if (status == 0)
			saved_trials_put(&pmu->saved, key, trials);
	}
	free(key);
	return status;
}

// Permission can change within a boot, so every probe tries it; only the trials are saved. The events of a
// core all need the same permission as its flops.
static int try_opening(const struct pmu *pmu, struct counter_source *source)
{
	enum role role = source->set->role;
	if (role != ROLE_FLOPS && role != ROLE_FLOPS_BY_PRECISION && role != ROLE_UNCORE)
		return 0;
	struct counters tried = source->counters;
	// One event shows that the first rank has permission, and hardly gets in its way.
	if (role == ROLE_UNCORE && pmu->leaves_uncore_to_other_rank)
		tried.count = 1;
	if (counters_open(&tried, CALLING_THREAD, &source->failure) < 0)
		return -1;
	counters_close(&tried);
	return 0;
}

bool source_works(struct pmu *pmu, struct counter_source *source)
{
	if (!source->examined && encode_source(pmu, source) == 0 && try_opening(pmu, source) == 0 &&
	    obtain_trials(pmu, source, NULL, &source->failure) == 0)
		trials_judge(&source->trials, source->set->fix, &source->failure);
	source->examined = true;
	return source->failure.cause == FAILURE_NONE;
}

bool source_is_in_plan(const struct counter_source *source, const struct counter_plan *plan)
{
	for (size_t i = 0; i < plan->counters.count; i++)
		if (plan->counters.items[i].set == source->set)
			return true;
	return false;
}

int sources_test_plan(struct pmu *pmu, struct pmu_core *core, struct failure *failure)
{
	// A plan of one event has already passed this test, when its source was tested alone.
	if (core->plan.counters.count == 1)
		return 0;
	int status = 0;
	for (struct counter_source *source = pmu->sources; source < pmu->sources + pmu->table.set_count;
	     source++) {
		if (source_is_in_plan(source, &core->plan) &&
		    (obtain_trials(pmu, source, &core->plan.counters, failure) < 0 ||
		     trials_judge(&source->trials_in_plan, NULL, failure) < 0))
			status = -1;
	}
	return status;
}

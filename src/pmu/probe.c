#include "pmu/probe.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "pmu/affinity.h"
#include "pmu/platform.h"
#include "pmu/source.h"
#include "util/launcher.h"
#include "util/util.h"

bool core_is_allowed(const struct pmu_core *core)
{
	return core->pmu && !hwloc_bitmap_iszero(core->cpus);
}

// `quantity` narrows the search unless it is QUANTITY_COUNT.
static struct counter_source *first_working(struct pmu *pmu, int core, enum role role, enum quantity quantity)
{
	for (struct counter_source *source = pmu->sources; source < pmu->sources + pmu->table.set_count;
	     source++)
		if (source->set->core == core && source->set->role == role &&
		    (quantity == QUANTITY_COUNT || event_set_counts(source->set, quantity)) &&
		    source_works(pmu, source))
			return source;
	return NULL;
}

static const struct counters *counters_of(const struct counter_source *source)
{
	return source ? &source->counters : NULL;
}

static void explain_missing_flops(struct pmu *pmu, int index)
{
	struct pmu_core *core = &pmu->cores[index];
	for (const struct counter_source *source = pmu->sources; source < pmu->sources + pmu->table.set_count;
	     source++) {
		if (source->set->core == index && event_set_counts(source->set, QUANTITY_FLOPS)) {
			core->failure = source->failure;
			return;
		}
	}
	failure_set(&core->failure, FAILURE_NO_EVENT,
		    pmu->hybrid ? "run on the other cores, with taskset" : NULL,
		    "%s cores have no event that counts flops", core->type->name);
}

// A group opens even when the watchdog, the microcode or another user holds counters that it needs. Then it
// never runs.
static int try_groups(const struct counter_plan *plan, struct failure *failure)
{
	const struct counters *all = &plan->counters;
	for (size_t first = 0, end = 1; first < all->count; first = end++) {
		while (end < all->count && all->items[end].joins_group)
			end++;
		struct counters group = {.items = &all->items[first], .count = end - first};
		if (counters_open(&group, CALLING_THREAD, failure) < 0)
			return -1;
		counters_read(&group);
		bool ran = counters_all_ran(&group);
		counters_close(&group);
		if (!ran)
			return failure_never_ran(failure);
	}
	return 0;
}

static void drop_plan(struct pmu_core *core)
{
	counters_release(&core->plan.counters);
	core->plan = (struct counter_plan){0};
}

static void fit_plan(struct pmu_core *core, struct plan_request request)
{
	failure_set(&core->failure, FAILURE_NO_EVENT, NULL, "the flop events do not fit in the counters");
	for (; plan_make(&request, &core->plan); request.counters--) {
		core->failure = (struct failure){0};
		if (try_groups(&core->plan, &core->failure) == 0)
			return;
		drop_plan(core);
		int error_number = core->failure.error_number;
		if (error_number && error_number != EINVAL && error_number != ENOSPC)
			return;
	}
}

static void draft_plan(struct pmu *pmu, int index)
{
	struct pmu_core *core = &pmu->cores[index];
	const struct core_type *type = core->type;
	bool smt = platform_has_smt();
	struct plan_request request = {
		.counters = (smt ? type->counters : type->counters_without_smt) -
			    (platform_has_nmi_watchdog() ? type->watchdog_counters : 0),
		// On a hybrid CPU, a counter that waits for its turn looks like one on the other kind of
		// core.
		.can_multiplex = !pmu->hybrid && (smt || !type->dead_counters_without_smt),
		.prefer_precision = pmu->options.prefer_precision,
		.flops = counters_of(first_working(pmu, index, ROLE_FLOPS, QUANTITY_COUNT)),
		.flops_by_precision =
			counters_of(first_working(pmu, index, ROLE_FLOPS_BY_PRECISION, QUANTITY_COUNT)),
		.fp32_instructions =
			counters_of(first_working(pmu, index, ROLE_FP32_INSTRUCTIONS, QUANTITY_COUNT)),
	};
	if (!pmu->uncore)
		core->dram = first_working(pmu, index, ROLE_CORE_DRAM, QUANTITY_COUNT);
	request.dram = counters_of(core->dram);
	for (enum quantity quantity = QUANTITY_L2_READ; quantity < QUANTITY_COUNT; quantity++)
		request.caches[quantity] = counters_of(first_working(pmu, index, ROLE_CACHE, quantity));

	hwloc_bitmap_t original = affinity_get();
	if (pmu->hybrid)
		affinity_pin(core->cpus);
	fit_plan(core, request);
	if (pmu->hybrid)
		affinity_set(original);
	hwloc_bitmap_free(original);
}

static bool counts_flops(struct pmu *pmu, int index)
{
	if (!core_is_allowed(&pmu->cores[index]))
		return false;
	if (first_working(pmu, index, ROLE_FLOPS, QUANTITY_COUNT) ||
	    first_working(pmu, index, ROLE_FLOPS_BY_PRECISION, QUANTITY_COUNT))
		return true;
	explain_missing_flops(pmu, index);
	return false;
}

// The lower the number, the sooner a source gives up its counters.
static int need_for(struct pmu *pmu, const struct counter_source *source)
{
	switch (source->set->role) {
	case ROLE_CACHE:
		return 0;
	case ROLE_FP32_INSTRUCTIONS:
		return 1;
	case ROLE_FLOPS_BY_PRECISION:
		return first_working(pmu, source->set->core, ROLE_FLOPS, QUANTITY_COUNT) ? 2 : 4;
	case ROLE_CORE_DRAM:
		return 3;
	default:
		return 4;
	}
}

static void give_up_least_needed(struct pmu *pmu, const struct counter_plan *plan,
				 const struct failure *failure)
{
	struct counter_source *least = pmu->sources;
	int least_need = INT_MAX;
	for (struct counter_source *source = pmu->sources; source < pmu->sources + pmu->table.set_count;
	     source++) {
		if (source_is_in_plan(source, plan) && need_for(pmu, source) <= least_need) {
			least = source;
			least_need = need_for(pmu, source);
		}
	}
	failure_set(&least->failure, failure->cause, failure->fix, "with all planned events open, %s",
		    failure->reason);
}

// Each source has passed alone, so a plan that fails is too crowded, whichever of its events read wrongly.
static void plan_core(struct pmu *pmu, int index)
{
	struct pmu_core *core = &pmu->cores[index];
	while (counts_flops(pmu, index)) {
		draft_plan(pmu, index);
		struct failure failure = {0};
		if (!core->plan.group_count || sources_test_plan(pmu, core, &failure) == 0)
			return;
		give_up_least_needed(pmu, &core->plan, &failure);
		drop_plan(core);
	}
}

static void find_cores(struct pmu *pmu)
{
	int present = 0;
	for (int i = 0; i < pmu->table.core_count; i++) {
		struct pmu_core *core = &pmu->cores[i];
		core->type = &pmu->table.cores[i];
		char **names = platform_find_pmus(core->type->pmu);
		if (names[0]) {
			present++;
			core->pmu = xstrdup(names[0]);
			core->cpus = affinity_get();
			hwloc_bitmap_t own = platform_cpus(PMU_DIRECTORY "/%s/cpus", core->pmu);
			if (own)
				hwloc_bitmap_and(core->cpus, core->cpus, own);
			hwloc_bitmap_free(own);
		}
		platform_free_names(names);
	}
	pmu->hybrid = present > 1 || platform_core_pmu_count() > 1;
}

static void choose_sources(struct pmu *pmu)
{
	bool any_flops = false;
	for (int i = 0; i < pmu->table.core_count; i++)
		any_flops |= counts_flops(pmu, i);
	if (any_flops && !pmu->options.without_uncore)
		pmu->uncore = first_working(pmu, -1, ROLE_UNCORE, QUANTITY_COUNT);
	for (int i = 0; i < pmu->table.core_count; i++)
		plan_core(pmu, i);
	for (size_t i = 0; pmu->options.test_everything && i < pmu->table.set_count; i++) {
		int core = pmu->sources[i].set->core;
		if (core < 0 || core_is_allowed(&pmu->cores[core]))
			source_works(pmu, &pmu->sources[i]);
	}
}

static void explain_if_unusable(struct pmu *pmu)
{
	const struct pmu_core *first_allowed = NULL;
	for (const struct pmu_core *core = pmu->cores; core < pmu->cores + pmu->table.core_count; core++) {
		if (core->plan.group_count)
			return;
		if (!first_allowed && core_is_allowed(core))
			first_allowed = core;
	}
	if (first_allowed)
		pmu->failure = first_allowed->failure;
	else if (!platform_core_pmu_count())
		failure_no_pmu(&pmu->failure);
	else
		failure_set(&pmu->failure, FAILURE_UNKNOWN_CPU,
			    "describe it with --events DIR, as docs/adding-a-cpu.md shows",
			    "rlprof has no event table for the cores of this CPU (%s)", pmu->cpu_id);
}

static int probe_with_table(struct pmu *pmu)
{
	pmu->cpu_id = platform_cpu_id();
	char *error = table_load(&pmu->table, pmu->options.events_directory, pmu->cpu_id);
	if (error) {
		print_error("%s; docs/adding-a-cpu.md describes what --events needs", error);
		free(error);
		return -1;
	}
	pmu->sources = xcalloc(pmu->table.set_count, sizeof(*pmu->sources));
	for (size_t i = 0; i < pmu->table.set_count; i++)
		pmu->sources[i].set = &pmu->table.sets[i];
	find_cores(pmu);
	choose_sources(pmu);
	saved_trials_release(&pmu->saved);
	selftest_release(&pmu->buffer);
	explain_if_unusable(pmu);
	return 0;
}

struct pmu *pmu_probe(const struct pmu_options *options)
{
	struct pmu *pmu = xcalloc(1, sizeof(*pmu));
	pmu->options = *options;
	pmu->leaves_uncore_to_other_rank = job_rank_on_node() > 0;
	// Sysfs is asked first, since a paranoid level hides a missing PMU from the system call.
	if (!options->events_directory && !options->test_everything && !platform_core_pmu_count()) {
		failure_no_pmu(&pmu->failure);
	} else if (probe_with_table(pmu) < 0) {
		pmu_free(pmu);
		return NULL;
	}
	const struct failure *failure = &pmu->failure;
	if (failure->cause != FAILURE_NONE)
		pmu->unavailable = xasprintf("cannot count with the PMU: %s%s%s", failure->reason,
					     *failure->fix ? "; " : "", failure->fix);
	return pmu;
}

void pmu_free(struct pmu *pmu)
{
	if (!pmu)
		return;
	for (size_t i = 0; pmu->sources && i < pmu->table.set_count; i++)
		counters_release(&pmu->sources[i].counters);
	for (struct pmu_core *core = pmu->cores; core < pmu->cores + MOST_CORE_TYPES; core++) {
		counters_release(&core->plan.counters);
		hwloc_bitmap_free(core->cpus);
		free(core->pmu);
	}
	free(pmu->sources);
	table_release(&pmu->table);
	free(pmu->cpu_id);
	free(pmu->unavailable);
	free(pmu);
}

const char *pmu_unavailable(const struct pmu *pmu)
{
	return pmu->unavailable;
}

struct pmu_supply pmu_supply(const struct pmu *pmu)
{
	struct pmu_supply supply = {DRAM_FROM_CORE_EVENTS, .precision = true, .all_cores = true};
	hwloc_bitmap_t uncovered = affinity_get();
	for (const struct pmu_core *core = pmu->cores; core < pmu->cores + pmu->table.core_count; core++) {
		if (!core->plan.group_count)
			continue;
		hwloc_bitmap_andnot(uncovered, uncovered, core->cpus);
		supply.precision &= core->plan.has_precision;
		if (!core->plan.has_dram)
			supply.dram = DRAM_FROM_NOWHERE;
	}
	supply.all_cores = hwloc_bitmap_iszero(uncovered);
	hwloc_bitmap_free(uncovered);
	if (pmu->uncore)
		supply.dram = DRAM_FROM_UNCORE;
	return supply;
}

bool pmu_suffices(const struct pmu *pmu)
{
	if (pmu->unavailable)
		return false;
	struct pmu_supply supply = pmu_supply(pmu);
	return supply.all_cores && supply.dram != DRAM_FROM_NOWHERE;
}

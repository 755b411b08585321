#include "gate/likeness.h"

#include <stdlib.h>
#include <string.h>

#include "gate/cost.h"
#include "gate/metric.h"
#include "util/cpu_list.h"
#include "util/util.h"

static const double several_threads = 1.5;

static bool texts_differ(const char *old, const char *new)
{
	return old && new &&strcasecmp(old, new) != 0;
}

static bool numbers_differ(long old, long new)
{
	return old >= 0 && new >= 0 && old != new;
}

bool run_is_threaded(const struct result *result)
{
	return result->total.threads > several_threads;
}

static bool either_is_threaded(const struct result *old, const struct result *new)
{
	return run_is_threaded(old) || run_is_threaded(new);
}

static bool is_part_of_other(const struct result *rank, const struct result *job)
{
	return rank->rank >= 0 && rank->job.size > 1 && job->rank < 0 && job->job.size > 1;
}

bool runs_are_job_and_rank(const struct result *old, const struct result *new)
{
	return is_part_of_other(old, new) || is_part_of_other(new, old);
}

static char *code_unlike(const struct result *old, const struct result *new)
{
	static const char *const sources[] = {
		[FLOPS_FROM_PMU] = "hardware counters", [FLOPS_FROM_INSTRUMENT] = "instrumentation"};
	if (numbers_differ(old->flop_source, new->flop_source))
		return xasprintf("the sources of counts differ (%s, then %s)", sources[old->flop_source],
				 sources[new->flop_source]);
	const char *old_isa = old->isa ? old->isa : "no --isa", *new_isa = new->isa ? new->isa : "no --isa";
	if (texts_differ(old_isa, new_isa))
		return xasprintf("the instruction sets differ (%s, then %s)", old_isa, new_isa);
	if (!old->isa && texts_differ(old->cpu, new->cpu))
		return xasprintf("the CPUs differ (%s, then %s), and without --isa libraries choose their "
				 "code by the CPU",
				 old->cpu, new->cpu);
	return NULL;
}

static char *cache_sizes_text(struct cache_sizes caches)
{
	return xasprintf("%s,%s,%s", figure_cache_size((double)caches.l1).text,
			 figure_cache_size((double)caches.l2).text,
			 figure_cache_size((double)caches.l3).text);
}

static char *caches_unlike(const struct result *old, const struct result *new)
{
	if (numbers_differ(old->dram_source, new->dram_source))
		return xstrdup("the sources of DRAM traffic differ");
	if (memcmp(&old->simulated_caches, &new->simulated_caches, sizeof(struct cache_sizes)) != 0) {
		char *old_sizes = cache_sizes_text(old->simulated_caches);
		char *new_sizes = cache_sizes_text(new->simulated_caches);
		char *difference =
			xasprintf("the simulated caches differ (%s, then %s)", old_sizes, new_sizes);
		free(old_sizes);
		free(new_sizes);
		return difference;
	}
	if (numbers_differ(old->last_caches, new->last_caches) && either_is_threaded(old, new))
		return xasprintf("the threads had different numbers of last caches (%d, then %d)",
				 old->last_caches, new->last_caches);
	return NULL;
}

static char *machines_unlike(const struct result *old, const struct result *new)
{
	if (texts_differ(old->cpu, new->cpu))
		return xasprintf("the CPUs differ (%s, then %s)", old->cpu, new->cpu);
	if (texts_differ(old->machine.cpu, new->machine.cpu))
		return xasprintf("the machines differ (%s, then %s)", old->machine.cpu, new->machine.cpu);
	if (numbers_differ(old->job.size, new->job.size))
		return xasprintf("the jobs had different numbers of ranks (%d, then %d)", old->job.size,
				 new->job.size);
	if (numbers_differ(cpu_list_count(old->cpus), cpu_list_count(new->cpus)) &&
	    either_is_threaded(old, new))
		return xasprintf("the threads had different numbers of CPUs (%d, then %d)",
				 cpu_list_count(old->cpus), cpu_list_count(new->cpus));
	return NULL;
}

char *costs_unlike(const struct result *old, const struct result *new)
{
	if (cost_absence(old))
		return xasprintf("the old run has no cost, since %s", cost_absence(old));
	if (cost_absence(new))
		return xasprintf("the new run has no cost, since %s", cost_absence(new));
	return costs_have_same_figures(old, new)
		       ? NULL
		       : xstrdup("the costs are for the figures of different baselines");
}

char *runs_unlike(const struct result *old, const struct result *new, unsigned basis)
{
	if (runs_are_job_and_rank(old, new))
		return xstrdup("one run is a whole job and the other a single rank");
	char *difference = basis & ON_MACHINE ? machines_unlike(old, new) : NULL;
	if (!difference && (basis & ON_CODE))
		difference = code_unlike(old, new);
	if (!difference && (basis & ON_CACHES))
		difference = caches_unlike(old, new);
	if (!difference && (basis & ON_COST))
		difference = costs_unlike(old, new);
	return difference;
}

#include "machine/core_survey.h"

#ifdef __x86_64__

#include <math.h>
#include <stdlib.h>

#include "machine/probes.h"
#include "machine/thread.h"
#include "util/util.h"

enum { LEAST_ROUNDS = 3, MOST_ROUNDS = 9 };

struct core_survey {
	int cpu, other_cpu; // the latter is -1 if there is no second core
	struct walks walks;
	struct core rounds[MOST_ROUNDS];
	int round_count;
};

static struct thread_slot first_slot(const struct allotment *allotment)
{
	struct benchmark_plan plan = plan_threads(&allotment->placement, 1, allotment->memory);
	struct thread_slot slot = plan.slots[0];
	plan_release(&plan);
	return slot;
}

bool core_survey_is_possible(const struct allotment *allotment)
{
	struct thread_slot slot = first_slot(allotment);
	return slot.working_set[LEVEL_L1] > 0 && slot.working_set[LEVEL_L2] > 0 &&
	       allotment->memory >= walks_least_memory(&slot);
}

// A placement lists SMT siblings last, so its second CPU is on another core if there is one.
static int cpu_of_second_core(const struct allotment *allotment)
{
	bool has_two = allotment->granted_threads > 1 &&
		       topology_instances(&allotment->placement, 2, SHARED_CORE) == 2;
	return has_two ? allotment->placement.cpus[1].number : -1;
}

static void run_round(struct core_survey *survey, struct core *core)
{
	const double sharing_seconds = 0.02;
	*core = core_unknown();
	probe_penalties(core);
	probe_queues(&survey->walks, core);
	probe_memory(&survey->walks, core);
	probe_stream_overlap(&survey->walks, core);
	// Wide vectors can leave the clock lowered.
	core->ghz = stopwatch_hertz() / 1e9;
	probe_instructions(core);
	probe_schedulers(core);
	if (survey->other_cpu >= 0)
		probe_sharing(survey->other_cpu, sharing_seconds, core);
}

static void *run_rounds(void *argument)
{
	struct core_survey *survey = argument;
	// A round that begins just before the deadline is finished.
	double deadline = monotonic_seconds() + 0.8 * CORE_SURVEY_SECONDS;
	thread_bind(survey->cpu);
	walks_prepare(&survey->walks);
	while (survey->round_count < LEAST_ROUNDS ||
	       (survey->round_count < MOST_ROUNDS && monotonic_seconds() < deadline))
		run_round(survey, &survey->rounds[survey->round_count++]);
	return NULL;
}

// Noise only slows instructions down, so one of their best rounds counts; the very best may have misjudged
// the clock. Differences and searches can err either way, and misses vary by nature, so they take the median.
static double share_of_rounds_below(const struct core_figure *figure)
{
	const double near_best = 0.15;
	size_t ops = offsetof(struct core, ops);
	if (figure->offset == offsetof(struct core, issue_width))
		return 1 - near_best;
	return figure->offset >= ops && figure->offset < ops + sizeof((struct core){0}.ops) ? near_best : 0.5;
}

// More digits would only be noise in the files.
static double to_thousandths(double value)
{
	return round(value * 1000) / 1000;
}

// Returns false if a figure that every core has is missing.
static bool combine_rounds(const struct core_survey *survey, struct core *core)
{
	struct core_figure figures[MOST_CORE_FIGURES];
	size_t count = core_list_figures(figures);
	*core = core_unknown();
	for (const struct core_figure *figure = figures; figure < figures + count; figure++) {
		double values[MOST_ROUNDS];
		for (int i = 0; i < survey->round_count; i++)
			values[i] = core_get(&survey->rounds[i], figure);
		double value = quantile(values, survey->round_count, share_of_rounds_below(figure));
		if (!isnan(value))
			core_set(core, figure,
				 fmin(figure->most, fmax(figure->least, to_thousandths(value))));
		else if (figure->required)
			return false;
	}
	return true;
}

static void describe_caches(const struct logical_cpu *cpu, struct core *core)
{
	core->l1_bytes = cpu->size[SHARED_L1];
	core->l2_bytes = cpu->size[SHARED_L2];
	core->l1_ways = cpu->ways[SHARED_L1] > 0 ? (double)cpu->ways[SHARED_L1] : NAN;
	core->l2_ways = cpu->ways[SHARED_L2] > 0 ? (double)cpu->ways[SHARED_L2] : NAN;
}

void core_survey_run(const struct allotment *allotment, struct core *core)
{
	struct thread_slot slot = first_slot(allotment);
	struct core_survey *survey = xcalloc(1, sizeof(*survey));
	survey->cpu = slot.cpu;
	survey->other_cpu = cpu_of_second_core(allotment);
	pthread_t thread;
	if (walks_init(&survey->walks, &slot, allotment->memory) &&
	    thread_start(&thread, run_rounds, survey) == 0) {
		pthread_join(thread, NULL);
		describe_caches(&allotment->placement.cpus[0], &survey->rounds[0]);
		struct core measured;
		if (combine_rounds(survey, &measured))
			*core = measured;
	}
	walks_release(&survey->walks);
	free(survey);
}

#else

bool core_survey_is_possible(const struct allotment *allotment)
{
	(void)allotment;
	return false;
}

void core_survey_run(const struct allotment *allotment, struct core *core)
{
	(void)allotment;
	(void)core;
}

#endif

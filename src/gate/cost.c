#include "gate/cost.h"

#include <math.h>
#include <string.h>

#include "util/util.h"

const char *cost_absence(const struct result *result)
{
	if (result->rank < 0 && result->job.size > 1)
		return "it is a merged job";
	if (core_is_known(&result->cost_machine.core))
		return NULL;
	if (result->flop_source == FLOPS_FROM_PMU)
		return "hardware counters give none";
	if (roofs_most_threads(&result->machine) > 0 && !core_is_known(&result->machine.core))
		return "its machine file has no \"core\"";
	return "it was made without one";
}

static bool runs_mpi(const struct result *result)
{
	static const char *const libraries[] = {"libmpi", "libopen-pal", "mca_", "libucp", "libfabric"};
	for (size_t i = 0; i < result->functions.count; i++) {
		const char *module = basename(result->functions.items[i].module ?: "");
		for (size_t j = 0; j < ARRAY_LENGTH(libraries); j++)
			if (strncmp(module, libraries[j], strlen(libraries[j])) == 0)
				return true;
	}
	return false;
}

// A single rank starts a daemon, which does next to nothing.
static bool has_several_busy_processes(const struct result *result)
{
	static const double busy_share = 0.25;
	const struct thread_work *busiest = result->threads, *end = result->threads + result->thread_count;
	for (const struct thread_work *thread = result->threads; thread < end; thread++)
		if (thread->busy_seconds > busiest->busy_seconds)
			busiest = thread;
	for (const struct thread_work *thread = result->threads; thread < end; thread++)
		if (thread->process != busiest->process &&
		    thread->busy_seconds > busy_share * busiest->busy_seconds)
			return true;
	return false;
}

bool cost_includes_polling(const struct result *result)
{
	return result->job.size > 1 || (runs_mpi(result) && has_several_busy_processes(result));
}

// A baseline keeps seven digits.
static bool figures_agree(double a, double b)
{
	return isnan(a) ? isnan(b) : fabs(a - b) <= 1e-6 * fabs(a);
}

static bool cores_agree(const struct core *a, const struct core *b)
{
	struct core_figure figures[MOST_CORE_FIGURES];
	size_t count = core_list_figures(figures);
	for (size_t i = 0; i < count; i++)
		if (!figures_agree(core_get(a, &figures[i]), core_get(b, &figures[i])))
			return false;
	return true;
}

static bool has_memory_roof(const struct roofs *roofs, const struct memory_roof *wanted)
{
	for (const struct memory_roof *roof = roofs->memory; roof < roofs->memory + roofs->memory_count;
	     roof++)
		if (roof->threads == wanted->threads && roof->level == wanted->level &&
		    roof->access == wanted->access)
			return figures_agree(roof->gb_per_s, wanted->gb_per_s);
	return false;
}

bool costs_have_same_figures(const struct result *old, const struct result *new)
{
	const struct roofs *a = &old->cost_machine, *b = &new->cost_machine;
	for (size_t i = 0; i < a->memory_count; i++)
		if (!has_memory_roof(b, &a->memory[i]))
			return false;
	return a->memory_count == b->memory_count && cores_agree(&a->core, &b->core);
}

bool costs_leave_out_faults(const struct result *old, const struct result *new)
{
	return old->huge_pages && new->huge_pages &&strcmp(old->huge_pages, new->huge_pages) != 0;
}

void cost_make_comparable(struct point *point, const struct result *old, const struct result *new)
{
	if (!costs_leave_out_faults(old, new))
		return;
	struct causes *causes = &point->counts.causes;
	causes->cost = fmax(causes->cost - causes->fault_cost, 0);
	causes->cost_low = fmax(causes->cost_low - causes->fault_cost, 0);
	causes->cost_high = fmax(causes->cost_high - causes->fault_cost, 0);
	causes->fault_cost = 0;
}

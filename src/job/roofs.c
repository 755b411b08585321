#include "job/roofs.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "util/util.h"

// Roofs of a single thread count hold for every count, so each point of a job is measured against all of the
// cores that it held, however many of them worked.
struct addition {
	const struct roofs *machine;
	int cores;
	double scale;
	int old_threads, new_threads; // of the sum
};

static void add_compute(struct roofs *next, const struct roofs *sum, const struct addition *addition,
			struct compute_roof roof)
{
	const struct compute_roof *old =
		roofs_find_compute(sum, addition->old_threads, roof.precision, roof.width, roof.mix);
	double gflops =
		roofs_gflops(addition->machine, addition->cores, roof.precision, roof.width, roof.mix);
	roof.gflops = (old ? old->gflops : 0) + fmax(addition->scale * gflops, 0);
	if (roof.gflops > 0)
		roofs_set_compute(next, roof);
}

static void add_integer(struct roofs *next, const struct roofs *sum, const struct addition *addition,
			struct integer_roof roof)
{
	const struct integer_roof *old =
		roofs_find_integer(sum, addition->old_threads, roof.element, roof.width);
	double gops = roofs_int_gops(addition->machine, addition->cores, roof.element, roof.width);
	roof.gops = (old ? old->gops : 0) + fmax(addition->scale * gops, 0);
	// The sum would be too low if it left out a node whose roofs have no integers.
	bool all_have_roofs =
		addition->machine->integer_count > 0 && (!addition->old_threads || sum->integer_count > 0);
	if (roof.gops > 0 && all_have_roofs)
		roofs_set_integer(next, roof);
}

static void add_memory(struct roofs *next, const struct roofs *sum, const struct addition *addition,
		       struct memory_roof roof)
{
	const struct memory_roof *old =
		roofs_find_memory(sum, addition->old_threads, roof.level, roof.access);
	double gb_per_s = roofs_gb_per_s(addition->machine, addition->cores, roof.level, roof.access);
	roof.gb_per_s = (old ? old->gb_per_s : 0) + fmax(addition->scale * gb_per_s, 0);
	if (roof.gb_per_s > 0)
		roofs_set_memory(next, roof);
}

static void add_conditions(struct roofs *next, const struct roofs *sum, const struct addition *addition)
{
	const struct roofs *machine = addition->machine;
	const struct roof_conditions *old = roofs_find_conditions(sum, addition->old_threads);
	const struct roof_conditions *added =
		roofs_find_conditions(machine, addition->cores)
			?: roofs_find_conditions(machine, roofs_most_threads(machine));
	if (!old && !added)
		return;
	struct roof_conditions conditions = old ? *old : *added;
	conditions.threads = conditions.cores = addition->new_threads;
	conditions.busy |= added && added->busy;
	conditions.cramped |= added && added->cramped;
	roofs_set_conditions(next, conditions);
}

static bool have_same_cpu(const struct roofs *a, const struct roofs *b)
{
	return strcmp(a->cpu ?: "", b->cpu ?: "") == 0;
}

static void add_cores(struct roofs *sum, const struct roofs *machine, int cores, double scale)
{
	int old_threads = roofs_most_threads(sum), threads = (int)fmin((double)old_threads + cores, INT_MAX);
	const struct addition addition = {machine, cores, scale, old_threads, threads};
	const struct roofs *first = old_threads ? sum : machine;
	struct roofs next = {.cpu = first->cpu ? xstrdup(first->cpu) : NULL,
			     .caches = first->caches,
			     .usable_last_cache = first->usable_last_cache};
	// The sum has figures for the core only if all nodes have the same CPU.
	if (have_same_cpu(first, machine))
		next.core = first->core;
	for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
		for (enum width width = 0; width < WIDTH_COUNT; width++)
			for (enum mix mix = 0; mix < MIX_COUNT; mix++)
				add_compute(&next, sum, &addition,
					    (struct compute_roof){threads, precision, width, mix, 0, NAN});
	for (enum element element = 0; element < ELEMENT_COUNT; element++)
		for (enum width width = WIDTH_128; width < WIDTH_COUNT; width++)
			add_integer(&next, sum, &addition,
				    (struct integer_roof){threads, element, width, 0, NAN});
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		for (enum access access = 0; access < ACCESS_COUNT; access++)
			add_memory(&next, sum, &addition,
				   (struct memory_roof){threads, level, access, 0, NAN, NAN});
	add_conditions(&next, sum, &addition);
	roofs_release(sum);
	*sum = next;
}

bool job_place_node(struct job_node *node, bool incomplete, const struct roofs *machine, bool extrapolate,
		    struct roofs *sum)
{
	int measured = roofs_most_threads(machine);
	bool beyond = extrapolate && measured > 0 && node->cores > measured;
	double scale = beyond ? (double)node->cores / measured : 1;
	struct roofs own = {0};
	add_cores(&own, machine, node->cores, scale);
	node->point = point_place(&node->point.counts, incomplete, &own);
	add_cores(sum, &own, node->cores, 1);
	roofs_release(&own);
	return beyond;
}

void job_place_elsewhere(struct result *result, const struct roofs *machine)
{
	struct roofs sum = {0};
	for (size_t i = 0; i < result->job.node_count; i++)
		job_place_node(&result->job.nodes[i], result->incomplete, machine, false, &sum);
	result_place(result, &sum);
	roofs_release(&sum);
}

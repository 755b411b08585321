#include "model/result.h"

#include <math.h>
#include <stdlib.h>

#include "model/function_pattern.h"
#include "model/timeline.h"
#include "util/util.h"

static struct parts in_report_order(const struct parts *measured)
{
	struct parts parts = parts_copy(measured);
	for (struct part *part = parts.items; part < parts.items + parts.count; part++) {
		part->point.counts = counts_in_whole_bytes(part->point.counts);
		for (size_t i = 0; i < part->loops.count; i++)
			part->loops.items[i].point.counts =
				counts_in_whole_bytes(part->loops.items[i].point.counts);
	}
	parts_sort(&parts);
	return parts;
}

void result_init(struct result *result, char *const command[], const struct measurement *measurement)
{
	*result = (struct result){
		.command = texts_copy(command),
		.exit_status = -1,
		.signal = -1,
		.rank = -1,
		.job.sockets = measurement->sockets,
		.last_caches = -1,
		.runs = 1,
		.flop_source = measurement->flop_source,
		.dram_source = measurement->dram_source,
		.joint = measurement->joint,
		.simulated_caches = measurement->simulated_caches,
		.user_seconds = measurement->user_seconds,
		.system_seconds = measurement->system_seconds,
		.idle_seconds = measurement->idle_seconds,
		.page_faults = measurement->page_faults,
		.incomplete = measurement->incomplete,
		.notes = notes_copy(&measurement->notes),
		.total.counts = counts_in_whole_bytes(measurement->total),
		.functions = in_report_order(&measurement->functions),
		.regions = in_report_order(&measurement->regions),
		.callers = in_report_order(&measurement->callers),
		.lines = in_report_order(&measurement->lines),
		.timeline = parts_copy(&measurement->timeline),
		.threads = xcalloc(measurement->thread_count, sizeof(struct thread_work)),
		.thread_count = measurement->thread_count,
	};
	timeline_fit(&result->timeline, &result->total.counts);
	arrays_add_all(&result->arrays, &measurement->arrays);
	arrays_finish(&result->arrays);
	stacks_merge(&result->stacks, &measurement->stacks);
	for (size_t i = 0; i < result->thread_count; i++)
		result->threads[i] = measurement->threads[i];
}

void result_place_total(struct result *result)
{
	result->total = point_place(&result->total.counts, result->incomplete, &result->machine);
	if (!result->incomplete)
		point_allow_for_time_outside(&result->total, fmax(result_idle_share(result), 0) +
								     fmax(result_system_share(result), 0));
}

void result_place(struct result *result, const struct roofs *roofs)
{
	roofs_release(&result->machine);
	result->machine = roofs_copy(roofs);
	result_place_total(result);
	// Code that ran uncounted is missing from the list of functions, and not from any one of them.
	parts_place(&result->functions, false, roofs);
	parts_place(&result->callers, false, roofs);
	parts_place(&result->lines, false, roofs);
	parts_place(&result->regions, result->incomplete, roofs);
	parts_place(&result->timeline, result->incomplete, roofs);
}

void result_leave_machine(struct result *result)
{
	result->other_machine = true;
	result->total.counts.causes = (struct causes){0};
	parts_forget_causes(&result->functions);
	parts_forget_causes(&result->regions);
	parts_forget_causes(&result->timeline);
	parts_forget_causes(&result->callers);
	parts_forget_causes(&result->lines);
	for (size_t i = 0; i < result->job.node_count; i++)
		result->job.nodes[i].point.counts.causes = (struct causes){0};
}

size_t result_select(const struct result *result, const struct parts *parts, const char *pattern,
		     struct point *point)
{
	const struct part **matches = parts_matching(parts, pattern);
	struct counts sum;
	counts_zero(&sum);
	size_t count = 0;
	for (; matches[count]; count++)
		counts_add(&sum, &matches[count]->point.counts);
	if (count == 1)
		*point = matches[0]->point;
	else if (count > 1)
		*point = point_place(&sum, result->incomplete && parts == &result->regions, &result->machine);
	free(matches);
	return count;
}

size_t result_select_headline(const struct result *result, struct point *point)
{
	if (result->headline_function)
		return function_pattern_select(result, result->headline_function, point);
	return result->headline_region
		       ? result_select(result, &result->regions, result->headline_region, point)
		       : 0;
}

struct point result_headline(const struct result *result, const char **name)
{
	const char *pattern = result->headline_function ? result->headline_function : result->headline_region;
	struct point point = result->total;
	bool found = result_select_headline(result, &point) > 0;
	if (name)
		*name = found ? pattern : NULL;
	return point;
}

struct result result_focus(const struct result *result)
{
	struct result view = *result;
	const char *name;
	view.total = result_headline(result, &name);
	if (!name) {
		view.headline_function = view.headline_region = NULL;
		return view;
	}
	view.user_seconds = view.system_seconds = view.idle_seconds = view.page_faults = NAN;
	view.incomplete &= !view.headline_function;
	view.thread_count = 0;
	if (view.joint.dram_source != DRAM_FROM_NOWHERE) {
		view.joint.dram_source = DRAM_FROM_NOWHERE;
		view.flop_source = FLOPS_FROM_INSTRUMENT;
		view.dram_source = DRAM_FROM_SIMULATION;
	}
	return view;
}

double result_idle_share(const struct result *result)
{
	double share = result->idle_seconds / result->total.counts.seconds.value;
	return share > 1 ? 1 : share;
}

double result_system_share(const struct result *result)
{
	double cpu_seconds = result->user_seconds + result->system_seconds;
	double busy_share = 1 - result_idle_share(result);
	if (isnan(busy_share))
		busy_share = fmin(1, cpu_seconds / result->total.counts.seconds.value);
	return cpu_seconds == 0 ? 0 : busy_share * result->system_seconds / cpu_seconds;
}

void result_drop_parts(struct result *result)
{
	free(result->threads);
	free(result->headline_function);
	free(result->headline_region);
	parts_release(&result->functions);
	parts_release(&result->regions);
	parts_release(&result->callers);
	parts_release(&result->lines);
	arrays_release(&result->arrays);
	stacks_release(&result->stacks);
	parts_release(&result->timeline);
	result->threads = NULL;
	result->thread_count = 0;
	result->headline_function = result->headline_region = NULL;
}

void result_release(struct result *result)
{
	texts_free(result->command);
	notes_release(&result->notes);
	job_release(&result->job);
	free(result->host);
	free(result->cpu);
	free(result->isa);
	free(result->cpus);
	free(result->started);
	result_drop_parts(result);
	roofs_release(&result->machine);
	roofs_release(&result->cost_machine);
	free(result->huge_pages);
	*result = (struct result){0};
}

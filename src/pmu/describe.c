// The probe's findings as JSON: what `rlprof doctor` shows, and enough to replay the machine in a test.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/roofs.h"
#include "pmu/affinity.h"
#include "pmu/platform.h"
#include "pmu/source.h"
#include "util/jsonio.h"
#include "util/util.h"

static json_t *text_or_null(const char *text)
{
	return jsonio_string(text && *text ? text : NULL);
}

static json_t *describe_failure(const struct failure *failure)
{
	if (failure->cause == FAILURE_NONE)
		return json_null();
	return json_pack("{s:s s:o s:o s:o}", "cause", failure_cause_names[failure->cause], "errno",
			 failure->error_number ? json_integer(failure->error_number) : json_null(), "reason",
			 text_or_null(failure->reason), "fix", text_or_null(failure->fix));
}

static json_t *describe_cpus(hwloc_const_bitmap_t cpus)
{
	json_t *list = json_array();
	for (int cpu = -1; (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;)
		json_array_append_new(list, json_integer(cpu));
	return list;
}

static json_t *describe_counter(const struct counter *counter)
{
	const struct pmu_event *event = counter->event;
	json_t *configs = json_array();
	for (size_t i = 0; i < ARRAY_LENGTH(counter->encoding.config); i++)
		json_array_append_new(configs, json_sprintf("0x%" PRIx64, counter->encoding.config[i]));
	return json_pack(
		"{s:s s:I s:o s:o s:s s:o s:s? s:o}", "name", event->name, "type",
		(json_int_t)counter->encoding.type, "config", configs, "cpu",
		counter->cpu < 0 ? json_null() : json_integer(counter->cpu), "counts",
		quantity_names[event->quantity], "weight", jsonio_number(counter->weight), "precision",
		event->precision < PRECISION_COUNT ? roof_precision_names[event->precision] : NULL, "width",
		event->width < WIDTH_COUNT ? json_integer(roof_width_bits[event->width]) : json_null());
}

static bool is_used(const struct pmu *pmu, const struct counter_source *source)
{
	if (source->set->core < 0)
		return source == pmu->uncore && !pmu->unavailable;
	return source_is_in_plan(source, &pmu->cores[source->set->core].plan);
}

static json_t *describe_trials_in_plan(const struct pmu *pmu, const struct counter_source *source)
{
	if (!source->trials_in_plan.count)
		return json_null();
	const struct counter_plan *plan = &pmu->cores[source->set->core].plan;
	char *key = is_used(pmu, source) ? saved_trials_key(source->set, &plan->counters) : NULL;
	json_t *json =
		json_pack("{s:s? s:o}", "saved_as", key, "trials", trials_to_json(&source->trials_in_plan));
	free(key);
	return json;
}

static json_t *describe_source(const struct pmu *pmu, const struct counter_source *source)
{
	const struct event_set *set = source->set;
	json_t *events = json_array();
	for (size_t i = 0; i < source->counters.count; i++)
		json_array_append_new(events, describe_counter(&source->counters.items[i]));
	char *key = source->trials.count ? saved_trials_key(set, &source->counters) : NULL;
	json_t *json =
		json_pack("{s:s s:s s:s s:o s:b s:b s:o s:o s:s? s:o s:o}", "name", set->name, "role",
			  role_names[set->role], "counts", quantity_names[set->events[0].quantity], "pmu",
			  jsonio_string(set->core < 0 ? set->pmu : pmu->cores[set->core].pmu), "works",
			  source->failure.cause == FAILURE_NONE, "used", is_used(pmu, source), "failure",
			  describe_failure(&source->failure), "events", events, "saved_as", key, "trials",
			  trials_to_json(&source->trials), "in_plan", describe_trials_in_plan(pmu, source));
	free(key);
	return json;
}

static json_t *describe_core(const struct pmu_core *core)
{
	json_t *groups = json_array(), *group = NULL;
	for (size_t i = 0; i < core->plan.counters.count; i++) {
		const struct counter *counter = &core->plan.counters.items[i];
		if (!counter->joins_group)
			json_array_append_new(groups, group = json_array());
		json_array_append_new(group, json_string(counter->event->name));
	}
	return json_pack("{s:s s:o s:o s:o s:o}", "name", core->type->name, "pmu", jsonio_string(core->pmu),
			 "cpus", describe_cpus(core->cpus), "failure", describe_failure(&core->failure),
			 "groups", groups);
}

json_t *pmu_describe(const struct pmu *pmu)
{
	json_t *cores = json_array(), *sources = json_array();
	for (int i = 0; i < pmu->table.core_count; i++)
		if (core_is_allowed(&pmu->cores[i]))
			json_array_append_new(cores, describe_core(&pmu->cores[i]));
	for (size_t i = 0; i < pmu->table.set_count; i++)
		if (pmu->sources[i].examined)
			json_array_append_new(sources, describe_source(pmu, &pmu->sources[i]));
	hwloc_bitmap_t allowed = affinity_get();
	json_t *json = json_pack("{s:b s:o s:o s:s? s:o s:o s:o s:o}", "works", !pmu->unavailable, "failure",
				 describe_failure(&pmu->failure), "cpu_id", jsonio_string(pmu->cpu_id),
				 "table", pmu->table.name, "allowed_cpus", describe_cpus(allowed), "cores",
				 cores, "sources", sources, "files", platform_snapshot());
	hwloc_bitmap_free(allowed);
	return json;
}

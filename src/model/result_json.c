#include <math.h>
#include <stdlib.h>

#include "model/fields.h"
#include "model/hot_spots.h"
#include "model/joint.h"
#include "model/result.h"
#include "model/thread_balance.h"
#include "model/timeline.h"
#include "util/jsonio.h"
#include "util/util.h"

enum { RESULT_FORMAT = 1 };

static const char *const flop_source_names[] = {
	[FLOPS_FROM_PMU] = "pmu", [FLOPS_FROM_INSTRUMENT] = "instrument"};
static const char *const dram_source_names[] = {
	[DRAM_FROM_UNCORE] = "uncore",
	[DRAM_FROM_CORE_EVENTS] = "core-events",
	[DRAM_FROM_SIMULATION] = "simulated",
	[DRAM_FROM_CORE_EVENTS_AND_SIMULATION] = "core-events+simulated",
};

static void cache_field(struct fields fields, const char *key, size_t *size)
{
	double bytes = *size ? (double)*size : NAN;
	field_number(fields, key, &bytes);
	*size = bytes > 0 && bytes < 0x1p63 ? (size_t)bytes : 0;
}

static void joint_run_fields(struct fields fields, struct joint *joint)
{
	if (fields.writing && !joint_exists(joint)) {
		json_object_set_new(fields.object, "pmu", json_null());
		json_object_set_new(fields.object, "instrument", json_null());
		return;
	}
	struct fields measured = field_object(fields, "pmu");
	field_choice(measured, "dram", &joint->dram_source, dram_source_names,
		     ARRAY_LENGTH(dram_source_names));
	joint_fields(measured, field_object(fields, "instrument"), joint);
	if (joint->dram_source < 0)
		*joint = (struct joint){0};
}

static void source_fields(struct fields fields, struct result *result)
{
	field_choice(fields, "flops", &result->flop_source, flop_source_names,
		     ARRAY_LENGTH(flop_source_names));
	field_choice(fields, "dram", &result->dram_source, dram_source_names,
		     ARRAY_LENGTH(dram_source_names));
	joint_run_fields(fields, &result->joint);
	struct fields cache = field_object(fields, "cache");
	cache_field(cache, "l1", &result->simulated_caches.l1);
	cache_field(cache, "l2", &result->simulated_caches.l2);
	cache_field(cache, "l3", &result->simulated_caches.l3);
	field_collapse(fields, "cache");
	field_integer(fields, "last_caches", &result->last_caches);
	field_text(fields, "isa", &result->isa);
	if (!fields.writing || result->huge_pages)
		field_text(fields, "huge_pages", &result->huge_pages);
	field_integer(fields, "runs", &result->runs);
	field_flag(fields, "exact", &result->exact);
}

static void run_fields(struct fields fields, struct result *result)
{
	field_texts(fields, "command", &result->command);
	field_integer(fields, "exit_status", &result->exit_status);
	field_integer(fields, "signal", &result->signal);
	field_flag(fields, "interrupted", &result->interrupted);
	field_text(fields, "host", &result->host);
	field_text(fields, "cpu", &result->cpu);
	field_integer(fields, "rank", &result->rank);
	field_text(fields, "cpus", &result->cpus);
	field_text(fields, "started", &result->started);
	field_number(fields, "user_seconds", &result->user_seconds);
	field_number(fields, "system_seconds", &result->system_seconds);
	field_number(fields, "idle_seconds", &result->idle_seconds);
	field_number(fields, "page_faults", &result->page_faults);
	source_fields(field_object(fields, "source"), result);
	field_flag(fields, "incomplete", &result->incomplete);
	field_flag(fields, "other_machine", &result->other_machine);
	struct fields headline = field_object(fields, "headline");
	field_text(headline, "function", &result->headline_function);
	field_text(headline, "region", &result->headline_region);
	field_collapse(fields, "headline");
}

static void thread_fields(struct fields fields, struct thread_work *thread)
{
	field_integer(fields, "process", &thread->process);
	field_integer(fields, "id", &thread->id);
	field_number(fields, "flops", &thread->flops);
	field_number(fields, "busy_seconds", &thread->busy_seconds);
}

static json_t *threads_to_json(const struct result *result)
{
	json_t *list = json_array();
	for (size_t i = 0; i < result->thread_count; i++) {
		json_t *json = json_object();
		thread_fields((struct fields){.object = json, .writing = true}, &result->threads[i]);
		json_array_append_new(list, json);
	}
	return list;
}

static const char *threads_from_json(const json_t *list, struct result *result)
{
	const char *bad_key = list && !json_is_null(list) && !json_is_array(list) ? "threads" : NULL;
	result->thread_count = json_array_size(list);
	result->threads = xcalloc(result->thread_count, sizeof(*result->threads));
	for (size_t i = 0; i < result->thread_count; i++) {
		json_t *json = json_array_get(list, i);
		if (!json_is_object(json))
			return "threads";
		thread_fields((struct fields){.object = json, .bad_key = &bad_key}, &result->threads[i]);
	}
	return bad_key;
}

// Further digits would change when the result is read and saved again.
static json_t *rounded(double ratio)
{
	return jsonio_number(round(ratio * 1e4) / 1e4);
}

// These follow from the rest, and are not read back.
static void write_conclusions(json_t *json, const struct result *result)
{
	struct fields fields = {.object = json, .writing = true};
	struct time_by_bound by_bound = time_by_bound_of(result);
	struct fields shares = field_object(fields, "time_by_bound");
	for (enum bound bound = 0; bound < BOUND_COUNT && result->functions.count > 0; bound++)
		json_object_set_new(shares.object, point_bound_names[bound], rounded(by_bound.share[bound]));
	field_collapse(fields, "time_by_bound");
	json_object_set_new(json, "thread_imbalance", rounded(thread_balance_of(result).imbalance));

	const char *name;
	struct point headline = result_headline(result, &name);
	if (name)
		point_fields((struct fields){.object = json_object_get(json, "headline"), .writing = true},
			     &headline, WITH_ROOFS);
}

// All but the lists that may have thousands of parts.
static json_t *head_to_json(const struct result *result, note_wording *wording)
{
	struct result view = *result;
	json_t *json = json_pack("{si}", "format", RESULT_FORMAT);
	run_fields((struct fields){.object = json, .writing = true}, &view);
	notes_to_json(&result->notes, wording, json);
	write_conclusions(json, result);
	json_object_set_new(json, "total", point_to_json(&result->total));
	arrays_fields((struct fields){.object = json, .writing = true}, &view.arrays);
	json_object_set_new(json, "stacks", stacks_to_json(&result->stacks));
	json_object_set_new(json, "regions", parts_to_json(&result->regions, PART_REGION));
	json_object_set_new(json, "timeline", timeline_to_json(&result->timeline));
	json_object_set_new(json, "threads", threads_to_json(result));
	json_object_set_new(json, "job", job_to_json(&result->job));
	json_object_set_new(json, "machine", roofs_to_json(&result->machine));
	if (core_is_known(&result->cost_machine.core))
		json_object_set_new(json, "cost_machine", roofs_to_json(&result->cost_machine));
	return json;
}

json_t *result_to_json(const struct result *result, note_wording *wording)
{
	json_t *json = head_to_json(result, wording);
	json_object_set_new(json, "functions", parts_to_json(&result->functions, PART_FUNCTION));
	json_object_set_new(json, "callers", parts_to_json(&result->callers, PART_CALLER));
	json_object_set_new(json, "lines", parts_to_json(&result->lines, PART_LINE));
	return json;
}

struct parts_of_kind {
	const struct parts *parts;
	enum part_kind kind;
};

static json_t *make_part(const void *context, size_t index)
{
	const struct parts_of_kind *list = context;
	return part_to_json(&list->parts->items[index], list->kind);
}

static struct jsonio_list list_of(const char *key, const struct parts_of_kind *list)
{
	return (struct jsonio_list){key, list->parts->count, make_part, list};
}

void result_write_json(const struct result *result, note_wording *wording, FILE *stream)
{
	struct parts_of_kind functions = {&result->functions, PART_FUNCTION};
	struct parts_of_kind callers = {&result->callers, PART_CALLER};
	struct parts_of_kind lines = {&result->lines, PART_LINE};
	struct jsonio_list lists[] = {list_of("functions", &functions), list_of("callers", &callers),
				      list_of("lines", &lines)};
	json_t *head = head_to_json(result, wording);
	jsonio_write_with_lists(head, lists, ARRAY_LENGTH(lists), stream);
	json_decref(head);
}

static char *read_roofs(const json_t *json, const char *key, struct roofs *roofs)
{
	char *cause = roofs_from_json(json_object_get(json, key), roofs);
	char *problem = cause ? xasprintf("in its \"%s\", %s", key, cause) : NULL;
	free(cause);
	return problem;
}

static void restore_roofs(struct result *result)
{
	parts_restore_roofs(&result->functions, &result->machine);
	parts_restore_roofs(&result->timeline, &result->machine);
	parts_restore_roofs(&result->callers, &result->machine);
	parts_restore_roofs(&result->lines, &result->machine);
}

// These two return NULL, or else say which value is wrong, for the caller to free.
static char *read_head(const json_t *json, struct result *result)
{
	const char *bad_key = point_from_json(json_object_get(json, "total"), &result->total);
	if (bad_key)
		return xasprintf("\"%s\" in \"total\"", bad_key);
	struct fields fields = {.object = (json_t *)json, .bad_key = &bad_key};
	run_fields(fields, result);
	arrays_fields(fields, &result->arrays);
	bad_key = bad_key ?: notes_from_json(json, &result->notes);
	bad_key = bad_key ?: timeline_from_json(json_object_get(json, "timeline"), &result->timeline);
	bad_key = bad_key ?: stacks_from_json(json_object_get(json, "stacks"), &result->stacks);
	bad_key = bad_key ?: threads_from_json(json_object_get(json, "threads"), result);
	bad_key = bad_key ?: job_from_json(json_object_get(json, "job"), &result->job);
	return bad_key ? xasprintf("\"%s\"", bad_key) : NULL;
}

static char *read_parts(const json_t *json, struct result *result)
{
	char *wrong = parts_from_json(json, "functions", PART_FUNCTION, &result->functions);
	wrong = wrong ?: parts_from_json(json, "regions", PART_REGION, &result->regions);
	wrong = wrong ?: parts_from_json(json, "callers", PART_CALLER, &result->callers);
	return wrong ?: parts_from_json(json, "lines", PART_LINE, &result->lines);
}

static char *read_result(const json_t *json, struct result *result)
{
	double format = jsonio_number_value(json_object_get(json, "format"));
	if (format > RESULT_FORMAT)
		return xasprintf("it has format %g, which needs a newer rlprof", format);
	if (format != RESULT_FORMAT)
		return xstrdup("it does not say \"format\": 1");
	if (!json_is_object(json_object_get(json, "total")))
		return xstrdup("it has no \"total\"");

	char *wrong = read_head(json, result) ?: read_parts(json, result);
	if (wrong) {
		char *problem = xasprintf("the value of %s is not valid", wrong);
		free(wrong);
		return problem;
	}
	if (!result->command[0])
		return xstrdup("it has no \"command\"");

	char *problem = read_roofs(json, "machine", &result->machine);
	if (!problem && json_object_get(json, "cost_machine"))
		problem = read_roofs(json, "cost_machine", &result->cost_machine);
	// A baseline has no roofs.
	if (roofs_most_threads(&result->machine) > 0)
		restore_roofs(result);
	return problem;
}

char *result_from_json(const json_t *json, struct result *result)
{
	*result = (struct result){0};
	char *problem = read_result(json, result);
	if (problem)
		result_release(result);
	return problem;
}

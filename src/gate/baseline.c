#include "gate/baseline.h"

#include <stdlib.h>
#include <string.h>

#include "model/joint.h"
#include "report/note_text.h"
#include "util/jsonio.h"
#include "util/text.h"
#include "util/util.h"

// Functions with less of the run than this are left out.
static const double least_kept_share = 0.005;

static const char *const run_keys[] = {"format", "command", "cpu",          "cpus",
				       "rank",   "source",  "cost_machine", NULL};
// Readers add up the traffic of a cache level from its two directions.
static const char *const main_keys[] = {"cost",
					"cost_range",
					"fault_cost",
					"flops",
					"flops_range",
					"dram_bytes",
					"dram_bytes_range",
					"core_read_bytes",
					"core_write_bytes",
					"intensity",
					"intensity_at_least",
					"seconds",
					"seconds_range",
					"gflops",
					"instructions",
					"int_ops",
					NULL};
static const char *const detail_keys[] = {"flops_by_precision",
					  "flops_by_width",
					  "int_ops_by_width",
					  "int_gops",
					  "int_intensity",
					  "dram_read_bytes",
					  "dram_write_bytes",
					  "l3_read_bytes",
					  "l3_write_bytes",
					  "l2_read_bytes",
					  "l2_write_bytes",
					  "nontemporal_bytes",
					  "core_intensity",
					  "working_seconds",
					  "threads",
					  "bound",
					  "borderline",
					  "limiter",
					  "ridge_side",
					  "fraction_of_roof",
					  "roof_gflops",
					  "roof_threads",
					  "peak_gflops",
					  "ridge_intensity",
					  NULL};

const char *run_flaw(const struct result *result)
{
	if (result->exit_status > 0)
		return "the program failed";
	if (result->interrupted)
		return "the run was interrupted";
	if (result->incomplete)
		return "part of the work was not counted";
	return result->other_machine ? "the result was moved to another machine's roofs" : NULL;
}

char *baseline_from_json(const json_t *json, struct baseline *baseline)
{
	const json_t *gated = json_object_get(json, "gated");
	*baseline = (struct baseline){.is_cut = gated != NULL};
	char *problem = result_from_json(json, &baseline->result);
	joint_keep_to_simulation(&baseline->result);
	const char *bad_key = problem ? NULL : parts_from_json(gated, PART_REGION, &baseline->gated);
	if (bad_key) {
		problem = xasprintf("in its \"gated\", the value of \"%s\" is not valid", bad_key);
		baseline_release(baseline);
	}
	return problem;
}

void baseline_release(struct baseline *baseline)
{
	result_release(&baseline->result);
	parts_release(&baseline->gated);
	*baseline = (struct baseline){0};
}

static const struct part *find_gated(const struct parts *gated, const struct scope *scope)
{
	char *label = scope_label(scope), *saved_label = text_valid_utf8(label);
	const struct part *found = NULL;
	for (size_t i = 0; i < gated->count && !found; i++)
		if (strcmp(gated->items[i].name, saved_label) == 0)
			found = &gated->items[i];
	free(saved_label);
	free(label);
	return found;
}

bool baseline_find(const struct baseline *baseline, const struct scope *scope, struct point *point)
{
	const struct result *result = &baseline->result;
	const struct part *gated = find_gated(&baseline->gated, scope);
	*point = gated ? gated->point : result->total;
	if (gated || !scope->name)
		return true;
	if (scope->is_region)
		return result_select(result, &result->regions, scope->name, point) > 0;
	size_t matches = scope_select_functions(scope, result, point);
	// A sum would lack the functions that were left out.
	return baseline->is_cut ? matches == 1 && scope->matches == 1 : matches > 0;
}

// A key that says nothing is left out: one that is null or false, or a range of no width.
static void copy_keys(json_t *to, const json_t *from, const char *const keys[])
{
	for (; *keys; keys++) {
		json_t *value = json_object_get(from, *keys);
		bool is_point_range = strstr(*keys, "_range") &&
				      json_equal(json_array_get(value, 0), json_array_get(value, 1));
		if (value && !json_is_null(value) && !json_is_false(value) && !is_point_range)
			json_object_set(to, *keys, value);
	}
}

static json_t *point_entry(const char *name, const struct point *point, bool in_detail)
{
	json_t *whole = point_to_json(point), *entry = json_object();
	if (name)
		json_object_set_new(entry, "name", jsonio_string(name));
	copy_keys(entry, whole, main_keys);
	if (in_detail)
		copy_keys(entry, whole, detail_keys);
	json_decref(whole);
	return entry;
}

// By name, so that an update does not move them about.
static json_t *part_entries(const struct parts *parts, const struct point *total, double least_share)
{
	const struct part **sorted = parts_by_name(parts);
	json_t *entries = json_array();
	for (size_t i = 0; sorted[i]; i++)
		if (share_of_run(&sorted[i]->point, total) >= least_share)
			json_array_append_new(entries,
					      point_entry(sorted[i]->name, &sorted[i]->point, false));
	free(sorted);
	return entries;
}

static bool is_in_library(const struct part *caller)
{
	return !caller->file && caller->module && strstr(basename(caller->module), ".so");
}

// The chains of calls within libraries would be most of the file. One caller is always kept, since a baseline
// without any means a function's own work by its name.
static json_t *caller_entries(const struct result *result)
{
	struct parts kept = {xcalloc(result->callers.count, sizeof(struct part)), 0, 0};
	for (const struct part *caller = result->callers.items;
	     caller < result->callers.items + result->callers.count; caller++)
		if (kept.count == 0 || (!is_in_library(caller) &&
					share_of_run(&caller->point, &result->total) >= least_kept_share))
			kept.items[kept.count++] = *caller;
	json_t *entries = part_entries(&kept, &result->total, 0);
	free(kept.items);
	return entries;
}

static json_t *gated_entries(const struct result *result, const struct gates *gates)
{
	json_t *entries = json_array();
	struct parts seen = {0};
	for (size_t i = 0; i < gates->count; i++) {
		const struct gate *gate = &gates->items[i];
		struct scope scope = scope_find(result, gate->part, NULL);
		if (!gate->part || !gate->uses_baseline || scope.matches == 0 || find_gated(&seen, &scope))
			continue;
		char *label = scope_label(&scope);
		parts_add(&seen, label);
		json_array_append_new(entries, point_entry(label, &scope.point, true));
		free(label);
	}
	parts_release(&seen);
	return entries;
}

static json_t *baseline_to_json(const struct result *result, const struct gates *gates)
{
	struct result run = *result;
	run.functions = run.regions = run.callers = run.lines = (struct parts){0};
	run.stacks = (struct stacks){0};
	json_t *whole = result_to_json(&run, note_text), *json = json_object();
	copy_keys(json, whole, run_keys);
	json_decref(whole);
	if (result->job.size > 1)
		json_object_set_new(json, "job", json_pack("{si}", "size", result->job.size));
	json_object_set_new(json, "machine",
			    json_pack("{si so s[] s[]}", "format", 1, "cpu",
				      jsonio_string(result->machine.cpu), "compute", "memory"));
	json_object_set_new(json, "total", point_entry(NULL, &result->total, true));
	json_object_set_new(json, "gated", gated_entries(result, gates));
	json_object_set_new(json, "regions", part_entries(&result->regions, &result->total, 0));
	json_object_set_new(json, "functions",
			    part_entries(&result->functions, &result->total, least_kept_share));
	json_object_set_new(json, "callers", caller_entries(result));
	return json;
}

static void put_line(FILE *out, const json_t *value)
{
	json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(7));
}

// One key a line, each value on its key's line.
static void put_point(FILE *out, json_t *point, int indent)
{
	const char *separator = "{", *key;
	json_t *value;
	json_object_foreach(point, key, value)
	{
		fprintf(out, "%s\n%*s\"%s\": ", separator, indent + 2, "", key);
		put_line(out, value);
		separator = ",";
	}
	fprintf(out, "%s\n%*s}", json_object_size(point) ? "" : "{", indent, "");
}

static void put_points(FILE *out, const json_t *points)
{
	for (size_t i = 0; i < json_array_size(points); i++) {
		fputs(i == 0 ? "[\n    " : ",\n    ", out);
		put_point(out, json_array_get(points, i), 4);
	}
	fputs("\n  ]", out);
}

void baseline_write(FILE *out, const struct result *result, const struct gates *gates)
{
	json_t *json = baseline_to_json(result, gates), *value;
	const char *separator = "{", *key;
	json_object_foreach(json, key, value)
	{
		fprintf(out, "%s\n  \"%s\": ", separator, key);
		if (json_is_object(json_array_get(value, 0)))
			put_points(out, value);
		else if (strcmp(key, "total") == 0 || strcmp(key, "source") == 0)
			put_point(out, value, 2);
		else
			put_line(out, value);
		separator = ",";
	}
	fputs("\n}\n", out);
	json_decref(json);
}

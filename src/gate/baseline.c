#include "gate/baseline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/causes_json.h"
#include "model/joint.h"
#include "util/jsonio.h"
#include "util/text.h"
#include "util/util.h"
#include "words/note_text.h"

static const char *const run_keys[] = {"format", "command", "cpu", "cpus", "rank", "source", NULL};
static const char *const cost_keys[] = {"cost", "cost_range", "fault_cost", NULL};
// Readers add up the traffic of a cache level from its two directions.
static const char *const main_keys[] = {"flops",           "flops_range",
					"dram_bytes",      "dram_bytes_range",
					"core_read_bytes", "core_write_bytes",
					"intensity",       "intensity_at_least",
					"seconds",         "seconds_range",
					"gflops",          "instructions",
					"int_ops",         NULL};
// What a failure quotes, to say why a cost grew.
static const char *const explaining_keys[] = {
	"core_read_bytes", "core_write_bytes", "instructions",  "flops",          "dram_bytes",
	"l3_read_bytes",   "l3_write_bytes",   "l2_read_bytes", "l2_write_bytes", NULL};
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
	*baseline = (struct baseline){.is_cut = json_object_get(json, "gated") != NULL};
	char *problem = result_from_json(json, &baseline->result);
	joint_keep_to_simulation(&baseline->result);
	char *wrong = problem ? NULL : parts_from_json(json, "gated", PART_REGION, &baseline->gated);
	if (wrong) {
		problem = xasprintf("the value of %s is not valid", wrong);
		free(wrong);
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

// Two digits of the main savings show which cause grew, and seldom change in an update.
static void add_savings(json_t *entry, const struct causes *causes)
{
	static const double least_saving = 0.05;
	json_t *savings = json_object();
	for (enum cause cause = 0; cause < CAUSE_WAITING; cause++)
		if (causes->saved[cause] >= least_saving)
			json_object_set_new(savings, cause_names[cause],
					    jsonio_number(round(100 * causes->saved[cause]) / 100));
	json_object_set_new(entry, "model", json_pack("{so}", "savings", savings));
}

// Takes over `entry`, which has the point's name, and returns it. `more_keys` may be NULL.
static json_t *point_entry(json_t *entry, const struct point *point, const char *const keys[],
			   const char *const more_keys[])
{
	json_t *whole = point_to_json(point);
	copy_keys(entry, whole, cost_keys);
	copy_keys(entry, whole, keys);
	if (more_keys)
		copy_keys(entry, whole, more_keys);
	json_decref(whole);
	return entry;
}

static json_t *named_entry(const char *name)
{
	return json_pack("{so}", "name", jsonio_string(name));
}

static json_t *part_entry(const struct part *part, bool explains_cost)
{
	json_t *entry = point_entry(named_entry(part->name), &part->point, main_keys,
				    explains_cost ? explaining_keys : NULL);
	if (explains_cost)
		add_savings(entry, &part->point.counts.causes);
	return entry;
}

// By name, so that an update does not move them about.
static json_t *part_entries(const struct parts *parts, const struct point *total, double least_share,
			    bool explains_cost)
{
	const struct part **sorted = parts_by_name(parts);
	json_t *entries = json_array();
	for (size_t i = 0; sorted[i]; i++)
		if (share_of_run(&sorted[i]->point, total) >= least_share)
			json_array_append_new(entries, part_entry(sorted[i], explains_cost));
	free(sorted);
	return entries;
}

// A file's directory would differ between checkouts.
static json_t *line_entries(const struct result *result)
{
	const struct part **sorted = parts_by_name(&result->lines);
	json_t *entries = json_array();
	for (size_t i = 0; sorted[i]; i++) {
		const struct part *line = sorted[i];
		const struct causes *causes = &line->point.counts.causes;
		if (!line->file || causes->cost < LEAST_KEPT_SHARE * result->total.counts.causes.cost)
			continue;
		json_t *entry = json_pack("{so so si}", "function", jsonio_string(line->name), "file",
					  jsonio_string(basename(line->file)), "line",
					  line->line > 0 ? line->line : 0);
		add_savings(point_entry(entry, &line->point, explaining_keys, NULL), causes);
		json_array_append_new(entries, entry);
	}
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
					share_of_run(&caller->point, &result->total) >= LEAST_KEPT_SHARE))
			kept.items[kept.count++] = *caller;
	json_t *entries = part_entries(&kept, &result->total, 0, false);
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
		json_array_append_new(entries,
				      point_entry(named_entry(label), &scope.point, main_keys, detail_keys));
		free(label);
	}
	parts_release(&seen);
	return entries;
}

// Without the keys that say nothing, such as its empty tables.
static json_t *cost_machine_entry(const struct roofs *roofs)
{
	static const char *const keys[] = {"format", "cpu", "compute", "memory", "core", NULL};
	static const char *const roof_keys[] = {"threads", "level", "access", "gb_per_s", NULL};
	json_t *whole = roofs_to_json(roofs), *entry = json_object();
	copy_keys(entry, whole, keys);
	json_decref(whole);
	json_t *memory = json_object_get(entry, "memory");
	for (size_t i = 0; i < json_array_size(memory); i++) {
		json_t *roof = json_object();
		copy_keys(roof, json_array_get(memory, i), roof_keys);
		json_array_set_new(memory, i, roof);
	}
	return entry;
}

// From the total, and from each point in a list.
static void remove_costs(json_t *json)
{
	const char *key;
	json_t *value;
	json_object_foreach(json, key, value) for (const char *const *cost_key = cost_keys; *cost_key;
						   cost_key++)
	{
		json_object_del(value, *cost_key);
		for (size_t i = 0; i < json_array_size(value); i++)
			json_object_del(json_array_get(value, i), *cost_key);
	}
}

static json_t *baseline_to_json(const struct result *result, const struct gates *gates, bool with_cost)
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
	json_object_set_new(json, "total",
			    point_entry(json_object(), &result->total, main_keys, detail_keys));
	json_object_set_new(json, "gated", gated_entries(result, gates));
	json_object_set_new(json, "regions", part_entries(&result->regions, &result->total, 0, false));
	json_object_set_new(json, "functions",
			    part_entries(&result->functions, &result->total, LEAST_KEPT_SHARE, with_cost));
	json_object_set_new(json, "callers", caller_entries(result));
	if (with_cost) {
		json_object_set_new(json, "lines", line_entries(result));
		json_object_set_new(json, "cost_machine", cost_machine_entry(&result->cost_machine));
	} else {
		remove_costs(json);
	}
	return json;
}

static bool is_list_of_objects(const json_t *value)
{
	return json_is_object(json_array_get(value, 0));
}

static bool has_key_a_line(const char *key)
{
	static const char *const keys[] = {"source",  "total", "gated",        "regions", "functions",
					   "callers", "lines", "cost_machine", "core"};
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		if (strcmp(key, keys[i]) == 0)
			return true;
	return false;
}

// NOLINTBEGIN(misc-no-recursion): a baseline is three objects deep
static void put_object(FILE *out, json_t *object, int indent);

// The objects of a list start a line each. With `is_spread`, so does each key of an object.
static void put_value(FILE *out, json_t *value, int indent, bool is_spread)
{
	if (is_list_of_objects(value)) {
		for (size_t i = 0; i < json_array_size(value); i++) {
			fprintf(out, "%s\n%*s", i == 0 ? "[" : ",", indent + 2, "");
			put_value(out, json_array_get(value, i), indent + 2, is_spread);
		}
		fprintf(out, "\n%*s]", indent, "");
	} else if (is_spread && json_object_size(value) > 0) {
		put_object(out, value, indent);
	} else {
		json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(7));
	}
}

static void put_object(FILE *out, json_t *object, int indent)
{
	const char *separator = "{", *key;
	json_t *value;
	json_object_foreach(object, key, value)
	{
		fprintf(out, "%s\n%*s\"%s\": ", separator, indent + 2, "", key);
		put_value(out, value, indent + 2, has_key_a_line(key));
		separator = ",";
	}
	fprintf(out, "\n%*s}", indent, "");
}
// NOLINTEND(misc-no-recursion)

void baseline_write(FILE *out, const struct result *result, const struct gates *gates, bool with_cost)
{
	json_t *json = baseline_to_json(result, gates, with_cost);
	put_object(out, json, 0);
	fputc('\n', out);
	json_decref(json);
}

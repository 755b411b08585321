#include "report/entries.h"

#include <math.h>
#include <string.h>

#include "report/chart.h"
#include "util/util.h"
#include "words/append.h"
#include "words/units.h"

const char *const entry_kind_names[] = {"total",  "function", "loop", "region", "node",
					"thread", "caller",   "line", "array"};

static struct entry entry_of(const struct result *result, enum entry_kind kind, size_t index,
			     const struct part *part)
{
	return (struct entry){.kind = kind,
			      .index = index,
			      .name = part->name,
			      .module = part->module,
			      .file = part->file,
			      .line = part->line,
			      .calls = kind == ENTRY_REGION ? part->calls : NAN,
			      .share = part->point.counts.seconds.value / result->total.counts.seconds.value,
			      .point = &part->point,
			      .whole = &result->total};
}

static void visit_functions(const struct result *result, size_t most, entry_visitor *visit, void *context)
{
	size_t loops = 0;
	for (size_t i = 0; i < result->functions.count && i < most; i++) {
		const struct part *function = &result->functions.items[i];
		struct entry entry = entry_of(result, ENTRY_FUNCTION, i, function);
		visit(&entry, context);
		for (size_t loop = 0; loop < function->loops.count && loops < most; loop++, loops++) {
			entry = entry_of(result, ENTRY_LOOP, i, &function->loops.items[loop]);
			entry.inlined = entry.name;
			entry.name = function->name;
			entry.module = function->module;
			visit(&entry, context);
		}
	}
}

void entries_visit(const struct result *result, size_t most, entry_visitor *visit, void *context)
{
	visit(&(struct entry){ENTRY_TOTAL, .line = -1, .calls = NAN, .share = 1, .point = &result->total,
			      .whole = &result->total},
	      context);
	visit_functions(result, most, visit, context);
	for (size_t i = 0; i < result->regions.count && i < most; i++) {
		struct entry entry = entry_of(result, ENTRY_REGION, i, &result->regions.items[i]);
		visit(&entry, context);
	}
	for (size_t i = 0; i < result->job.node_count && i < most; i++)
		visit(&(struct entry){ENTRY_NODE, i, result->job.nodes[i].host, .line = -1, .calls = NAN,
				      .share = NAN, .point = &result->job.nodes[i].point,
				      .whole = &result->total},
		      context);
}

void entries_visit_calls(const struct result *result, entry_visitor *visit, void *context)
{
	for (enum entry_kind kind = ENTRY_CALLER; kind <= ENTRY_LINE; kind++) {
		const struct parts *parts = kind == ENTRY_CALLER ? &result->callers : &result->lines;
		for (size_t i = 0; i < parts->count; i++) {
			struct entry entry = entry_of(result, kind, i, &parts->items[i]);
			visit(&entry, context);
		}
	}
}

char *entries_left_out(const struct result *result, size_t most)
{
	size_t loops = 0;
	for (size_t i = 0; i < result->functions.count && i < most; i++)
		loops += result->functions.items[i].loops.count;
	const size_t counts[] = {[ENTRY_FUNCTION] = result->functions.count,
				 [ENTRY_LOOP] = loops,
				 [ENTRY_REGION] = result->regions.count,
				 [ENTRY_NODE] = result->job.node_count};
	char *text = NULL;
	for (size_t kind = 0; kind < ARRAY_LENGTH(counts); kind++)
		if (counts[kind] > most)
			append(&text, "%s %zu more %s%s", text ? "," : "And", counts[kind] - most,
			       entry_kind_names[kind], counts[kind] - most == 1 ? "" : "s");
	if (text)
		append(&text, "; --csv lists all.");
	return text;
}

char *entry_place(const struct entry *entry)
{
	if (entry->file && entry->line > 0)
		return xasprintf("%s:%d", basename(entry->file), entry->line);
	return entry->file || entry->module ? xstrdup(basename(entry->file ? entry->file : entry->module))
					    : NULL;
}

struct figure figure_if_known(struct figure (*format)(double), double value)
{
	return isfinite(value) ? format(value) : (struct figure){""};
}

struct figure entry_rate(const struct entry *entry, double *value)
{
	*value = position_on(entry->point, units_kind_in_table(entry->point, entry->whole)).rate;
	const char *remark = units_remark(entry->point, entry->whole);
	struct figure text = figure_if_known(figure, *value);
	if (!remark || !isfinite(*value))
		return text;
	struct figure remarked;
	snprintf(remarked.text, sizeof(remarked.text), "%.16s (%.10s)", text.text, remark);
	return remarked;
}

struct figure entry_intensity(const struct entry *entry, enum level level, double *value)
{
	enum arithmetic_kind kind = units_kind_in_table(entry->point, entry->whole);
	struct position position = position_on(entry->point, kind);
	*value = chart_intensity(entry->point, kind, level);
	struct figure text = figure_if_known(figure, *value);
	if (level != LEVEL_DRAM || !(position.at_least || position.at_most) || !isfinite(*value))
		return text;
	struct figure limit;
	snprintf(limit.text, sizeof(limit.text), "%s %.20s", position.at_least ? "≥" : "≤", text.text);
	return limit;
}

struct figure entry_bound(const struct entry *entry)
{
	const struct point *point = entry->point;
	struct figure text = {""};
	const char *doubt = point_is_in_doubt(point) ? ", uncertain" : "";
	if (point->bound == BOUND_MEMORY && !point_is_judged_by_model(point) && point->limiter >= 0 &&
	    point->limiter < RESOURCE_FP)
		snprintf(text.text, sizeof(text.text), "memory (%s)%s", level_titles[point->limiter], doubt);
	else if (point->bound != BOUND_UNKNOWN)
		snprintf(text.text, sizeof(text.text), "%s%s", point_bound_names[point->bound], doubt);
	return text;
}

#include "gate/scope.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/function_pattern.h"
#include "util/util.h"

size_t scope_select_functions(const struct scope *scope, const struct result *result, struct point *point)
{
	return scope->has_callees
		       ? function_pattern_select(result, scope->name, point)
		       : result_select(result, &result->functions, function_pattern_name(scope->name), point);
}

struct scope scope_find(const struct result *result, const char *name, const struct result *baseline)
{
	struct scope scope = {.name = name, .matches = 1, .point = result->total};
	if (!name)
		return scope;
	scope.matches = result_select(result, &result->regions, name, &scope.point);
	scope.is_region = scope.matches > 0;
	if (scope.is_region)
		return scope;
	scope.has_callees =
		function_pattern_has_callees(result, name) && (!baseline || baseline->callers.count > 0);
	scope.matches = scope_select_functions(&scope, result, &scope.point);
	return scope;
}

char *scope_label(const struct scope *scope)
{
	if (!scope->name)
		return xstrdup("total");
	if (scope->is_region)
		return xasprintf("region %s", scope->name);
	return xasprintf("%s %s", scope->has_callees ? "caller" : "function",
			 function_pattern_name(scope->name));
}

static double share(struct estimate part, struct estimate whole)
{
	return whole.value > 0 ? fmax(part.value / whole.value, 0) : 0;
}

double share_of_run(const struct point *part, const struct point *total)
{
	const struct counts *own = &part->counts, *all = &total->counts;
	return fmax(share(exactly(own->causes.cost), exactly(all->causes.cost)),
		    fmax(share(own->seconds, all->seconds),
			 fmax(share(own->flops, all->flops), share(own->dram_bytes, all->dram_bytes))));
}

static int compare_names(const void *left, const void *right)
{
	const struct part *a = *(const struct part *const *)left, *b = *(const struct part *const *)right;
	int order = strcmp(a->name, b->name) ?: (a->line > b->line) - (a->line < b->line);
	return order ? order : (a > b) - (a < b);
}

const struct part **parts_by_name(const struct parts *parts)
{
	const struct part **sorted = xcalloc(parts->count + 1, sizeof(struct part *));
	size_t count = 0;
	for (size_t i = 0; i < parts->count; i++)
		if (strcmp(parts->items[i].name, OTHER_FUNCTIONS) != 0)
			sorted[count++] = &parts->items[i];
	qsort(sorted, count, sizeof(struct part *), compare_names);
	return sorted;
}

// What a gate applies to: the total, or the sum of the regions or functions that its name matches.
#pragma once

#include <stdbool.h>

#include "model/result.h"

struct scope {
	const char *name; // belongs to the caller; NULL for the total
	bool is_region, has_callees;
	size_t matches; // 0 if the run has nothing of that name
	struct point point;
};

// Regions come first, since the user named those. A function is as model/function_pattern.h says, but is its
// own work when it is to be compared with a `baseline` that has no callers. That may be NULL.
struct scope scope_find(const struct result *result, const char *name, const struct result *baseline);
// Finds a scope of functions in any result, as result_select() does.
size_t scope_select_functions(const struct scope *scope, const struct result *result, struct point *point);

// "caller solve", "function sweep" for its own work, or "region solve*", for the caller to free.
char *scope_label(const struct scope *scope);

// The largest share that a part has of the run's cost, time, flops or DRAM traffic.
double share_of_run(const struct point *part, const struct point *total);

// The parts in the order of their names, without the sum of minor functions, whose members vary. The list
// ends with NULL, and the caller frees it.
const struct part **parts_by_name(const struct parts *parts);

// Resolves a function pattern, as given to --function or in a gate. "solve" or "sol*" means each function
// that matches, with all that it calls. "self:solve" means only the function's own work, as does any pattern
// in a result without callers.
#pragma once

#include "model/result.h"

#define OWN_WORK_PREFIX "self:"

// Returns the pattern without its "self:".
const char *function_pattern_name(const char *pattern);
bool function_pattern_has_callees(const struct result *result, const char *pattern);

// Works as result_select() does. Where one match calls another, the callee's work counts once.
size_t function_pattern_select(const struct result *result, const char *pattern, struct point *point);

// Picks from `parts`, the result's functions or lines, those that work almost only for the headline function.
// Without a headline function, it picks all. Returns a list that ends with NULL, for the caller to free.
const struct part **headline_parts(const struct result *result, const struct parts *parts);

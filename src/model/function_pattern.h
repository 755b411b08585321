// What a name or a glob of the user's means among a result's functions: each that it matches, with all that
// it calls. After "self:", and in a result without callers, it means their own work.
#pragma once

#include "model/result.h"

#define OWN_WORK_PREFIX "self:"

// Points into the pattern, past any prefix.
const char *function_pattern_name(const char *pattern);
bool function_pattern_has_callees(const struct result *result, const char *pattern);

// As result_select(). Where one match calls another, that work counts once.
size_t function_pattern_select(const struct result *result, const char *pattern, struct point *point);

// Of the result's functions or lines, those that work for its headline function and for little else; without
// a headline function, all. Returns a list that ends with NULL, for the caller to free.
const struct part **headline_parts(const struct result *result, const struct parts *parts);

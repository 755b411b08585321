#include "model/function_pattern.h"

#include <stdlib.h>
#include <string.h>

#include "model/rescale.h"
#include "util/util.h"

// A function is left out of the headline's parts if it spends more than this share of its time for other
// callers.
static const double most_foreign_share = 0.1;

const char *function_pattern_name(const char *pattern)
{
	size_t length = strlen(OWN_WORK_PREFIX);
	return strncmp(pattern, OWN_WORK_PREFIX, length) == 0 && pattern[length] != ':' ? pattern + length
											: pattern;
}

bool function_pattern_has_callees(const struct result *result, const char *pattern)
{
	return result->callers.count > 0 && function_pattern_name(pattern) == pattern;
}

// The caller frees the list, which ends with NULL.
static const char **names_of(const struct part *const parts[])
{
	size_t count = 0;
	while (parts[count])
		count++;
	const char **names = xcalloc(count + 1, sizeof(*names));
	for (size_t i = 0; i < count; i++)
		names[i] = parts[i]->name;
	return names;
}

// Returns a share for each of `parts`, as stacks_shares_beneath() does, for the caller to free.
static struct stack_weights *shares_beneath(const struct result *result, const struct part *const parts[],
					    const struct part *const callers[])
{
	const char **names = names_of(parts), **caller_names = names_of(callers);
	struct stack_weights *shares = stacks_shares_beneath(&result->stacks, names, caller_names);
	free(names);
	free(caller_names);
	return shares;
}

// Takes the shares `beneath` out of the counts, and returns what is left.
static struct counts rest_of(struct counts counts, struct stack_weights beneath)
{
	double time_share = 1 - beneath.of[WEIGHT_SECONDS], byte_share = 1 - beneath.of[WEIGHT_DRAM_BYTES];
	counts_scale_work(&counts, counts.flops.value > 0 ? 1 - beneath.of[WEIGHT_FLOPS] : time_share);
	counts_rescale(&counts, RESCALE_TIME, estimate_scaled(counts.seconds, time_share));
	counts_rescale(&counts, RESCALE_DRAM, estimate_scaled(counts.dram_bytes, byte_share));
	return counts;
}

size_t function_pattern_select(const struct result *result, const char *pattern, struct point *point)
{
	if (!function_pattern_has_callees(result, pattern))
		return result_select(result, &result->functions, function_pattern_name(pattern), point);
	size_t count = result_select(result, &result->callers, pattern, point);
	if (count < 2)
		return count;
	const struct part **matches = parts_matching(&result->callers, pattern);
	struct stack_weights *nested = shares_beneath(result, matches, matches);
	struct counts sum;
	counts_zero(&sum);
	for (size_t i = 0; i < count; i++) {
		struct counts rest = rest_of(matches[i]->point.counts, nested[i]);
		counts_add(&sum, &rest);
	}
	*point = point_place(&sum, false, &result->machine);
	free(nested);
	free(matches);
	return count;
}

static bool has_name_of(const struct part *const parts[], const struct part *part)
{
	for (size_t i = 0; parts[i]; i++)
		if (strcmp(parts[i]->name, part->name) == 0)
			return true;
	return false;
}

const struct part **headline_parts(const struct result *result, const struct parts *parts)
{
	const char *pattern = result->headline_function;
	if (!pattern)
		return parts_list(parts);
	if (!function_pattern_has_callees(result, pattern))
		return parts_matching(parts == &result->functions ? parts : &(struct parts){0},
				      function_pattern_name(pattern));
	const struct part **chosen = parts_matching(&result->callers, pattern), **list = parts_list(parts);
	struct stack_weights *shares = shares_beneath(result, list, chosen);
	size_t kept = 0;
	for (size_t i = 0; list[i]; i++)
		if (shares[i].of[WEIGHT_SECONDS] >= 1 - most_foreign_share || has_name_of(chosen, list[i]))
			list[kept++] = list[i];
	list[kept] = NULL;
	free(shares);
	free(chosen);
	return list;
}

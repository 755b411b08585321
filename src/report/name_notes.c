#include "report/name_notes.h"

#include <stdlib.h>
#include <string.h>

#include "model/function_pattern.h"
#include "model/names.h"
#include "util/util.h"
#include "words/part_names.h"

static const double least_time_share = 0.1;

// rlprof changes neither the program's options nor its environment, so the user has to.
static const char *way_to_names(char *const command[])
{
	static const struct {
		const char *program, *way;
	} ways[] = {{"node", "run node with --perf-basic-prof"},
		    {"java", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"},
		    {"julia", "set ENABLE_GDBLISTENER=1"}};
	for (size_t word = 0; command && command[word]; word++)
		for (size_t i = 0; i < ARRAY_LENGTH(ways); i++)
			if (strcmp(basename(command[word]), ways[i].program) == 0)
				return ways[i].way;
	return "have its compiler write a perf map, or use GDB's JIT interface";
}

// The system's libraries have many aliases, such as memcpy and memmove, which mislead nobody.
static bool is_of_system(const struct part *function)
{
	return function->module && (strncmp(function->module, "/usr/lib", strlen("/usr/lib")) == 0 ||
				    strncmp(function->module, "/lib", strlen("/lib")) == 0);
}

static void add_shared_code(struct summary *summary, const struct part *function, const char *other_name)
{
	enum { NAME_COLUMNS = 40 };
	char *name = short_function_name(function->name, NAME_COLUMNS);
	char *other = short_function_name(other_name, NAME_COLUMNS);
	if (function->other_names[1])
		summary_add(
			summary, "Note",
			"%s, %s and others share one copy of their code, so its figures are for them all.",
			name, other);
	else
		summary_add(summary, "Note",
			    "%s and %s share one copy of their code, so its figures are for both.", name,
			    other);
	free(other);
	free(name);
}

// The other name by which the user chose the function, or NULL.
static const char *chosen_other_name(const struct part *function, const char *pattern)
{
	if (!pattern || name_match(function->name, pattern) != MATCH_NONE)
		return NULL;
	for (char **name = function->other_names; name && *name; name++)
		if (name_match(*name, pattern) != MATCH_NONE)
			return *name;
	return NULL;
}

void add_name_notes(struct summary *summary, const struct result *result)
{
	for (size_t i = 0; i < result->functions.count; i++) {
		const struct part *function = &result->functions.items[i];
		bool is_long = function->point.counts.seconds.value >
			       least_time_share * result->total.counts.seconds.value;
		const char *chosen = chosen_other_name(
			function,
			result->headline_function ? function_pattern_name(result->headline_function) : NULL);
		if (chosen)
			add_shared_code(summary, function, chosen);
		else if (is_long && function->other_names && function->other_names[0] &&
			 !is_of_system(function))
			add_shared_code(summary, function, function->other_names[0]);
		if (is_long && strcmp(function->name, GENERATED_FUNCTIONS) == 0)
			summary_add(summary, "Note", "To see the names in %s, %s.", GENERATED_FUNCTIONS,
				    way_to_names(result->command));
	}
}

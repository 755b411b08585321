#include "cli/headline.h"

#include <stdlib.h>
#include <string.h>

#include "model/function_pattern.h"
#include "util/util.h"
#include "words/append.h"
#include "words/part_names.h"

enum { MOST_SUGGESTIONS = 5, NAME_COLUMNS = 60 };

int headline_check(struct headline_options options)
{
	const char *pattern = options.function ? options.function : options.region;
	if (options.function && options.region)
		print_error("only one part can be the headline; drop --function or --region");
	else if (pattern && (!(options.function ? function_pattern_name(pattern) : pattern)[0] ||
			     strncmp(pattern, "--", 2) == 0))
		print_error("'%s' stands where a name should; give one after --%s", pattern,
			    options.function ? "function" : "region");
	else
		return 0;
	return -1;
}

// The first few names, or NULL if there are none.
static char *suggestions(const struct parts *parts, char *(*shorten)(const char *, int))
{
	char *text = NULL;
	for (size_t i = 0; i < parts->count && i < MOST_SUGGESTIONS; i++) {
		if (strcmp(parts->items[i].name, OTHER_FUNCTIONS) == 0)
			continue;
		char *name = shorten(parts->items[i].name, NAME_COLUMNS);
		append(&text, "%s'%s'", text ? ", " : "", name);
		free(name);
	}
	return text;
}

static void explain_missing(struct headline_options options, const struct result *result)
{
	char *names = options.function ? suggestions(&result->functions, short_function_name)
				       : suggestions(&result->regions, short_text);
	if (options.function && result->functions.count == 0)
		print_error("this result has no functions; run the program with --function or --backend "
			    "instrument");
	else if (options.function)
		print_error("no function matches '%s': it did not run, was inlined, has no symbol, or went "
			    "into " OTHER_FUNCTIONS " as too small to save (a run with --function keeps it); "
			    "name another%s%s",
			    options.function, names ? ", such as " : "", names ? names : "");
	else if (names)
		print_error("no region matches '%s'; name another, such as %s", options.region, names);
	else
		print_error("no region matches '%s', as none was recorded; mark one with rlprof_begin() "
			    "and rlprof_end()",
			    options.region);
	free(names);
}

int headline_apply(struct headline_options options, struct result *result)
{
	const char *pattern = options.function ? options.function : options.region;
	if (!pattern)
		return 0;
	struct point point;
	if ((options.function ? function_pattern_select(result, pattern, &point)
			      : result_select(result, &result->regions, pattern, &point)) == 0) {
		explain_missing(options, result);
		return -1;
	}
	free(result->headline_function);
	free(result->headline_region);
	result->headline_function = options.function ? xstrdup(pattern) : NULL;
	result->headline_region = options.region ? xstrdup(pattern) : NULL;
	return 0;
}

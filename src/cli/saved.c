#include "cli/saved.h"

#include <stdlib.h>

#include "util/jsonio.h"
#include "util/util.h"

static json_t *load_json(const char *path, const char *next_step)
{
	char *problem = NULL;
	json_t *json = jsonio_load(path, &problem);
	if (!json)
		print_error("%s; %s", problem, next_step);
	free(problem);
	return json;
}

// Takes over `json`, and `problem`, which may be NULL.
static int finish(json_t *json, char *problem, const char *path, const char *next_step)
{
	json_decref(json);
	if (!problem)
		return 0;
	print_error("cannot use '%s': %s; %s", path, problem, next_step);
	free(problem);
	return -1;
}

int saved_load(const char *path, struct result *result)
{
	static const char next_step[] = "name a file written by 'rlprof --json' or 'rlprof machine --json'";
	*result = (struct result){0};
	json_t *json = load_json(path, next_step);
	if (!json)
		return -1;
	bool is_machine = json_object_get(json, "compute") || json_object_get(json, "memory");
	char *problem = is_machine ? roofs_from_json(json, &result->machine) : result_from_json(json, result);
	return finish(json, problem, path, next_step);
}

int saved_load_baseline(const char *path, struct baseline *baseline, const char *next_step)
{
	json_t *json = load_json(path, next_step);
	return json ? finish(json, baseline_from_json(json, baseline), path, next_step) : -1;
}

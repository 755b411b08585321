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

// Takes over `problem`, which may be NULL.
static int finish(char *problem, const char *path, const char *next_step)
{
	if (!problem)
		return 0;
	print_error("cannot use '%s': %s; %s", path, problem, next_step);
	free(problem);
	return -1;
}

static char *result_or_machine_from_json(json_t *json, struct result *result, struct machine_file *machine)
{
	bool is_machine = json_object_get(json, "compute") || json_object_get(json, "memory");
	return is_machine ? machine_file_from_json(json, machine) : result_from_json(json, result);
}

int saved_load_whole(const char *path, struct result *result, struct machine_file *machine)
{
	static const char next_step[] = "name a file written by 'rlprof --json' or 'rlprof machine --json'";
	*result = (struct result){0};
	*machine = (struct machine_file){0};
	json_t *json = load_json(path, next_step);
	int status = json ? finish(result_or_machine_from_json(json, result, machine), path, next_step) : -1;
	json_decref(json);
	return status;
}

int saved_load_baseline(const char *path, struct baseline *baseline, const char *next_step)
{
	json_t *json = load_json(path, next_step);
	int status = json ? finish(baseline_from_json(json, baseline), path, next_step) : -1;
	json_decref(json);
	return status;
}

int saved_load(const char *path, struct result *result)
{
	struct machine_file machine;
	int status = saved_load_whole(path, result, &machine);
	if (status == 0 && !result->command)
		result->machine = roofs_copy(&machine.roofs);
	machine_file_release(&machine);
	return status;
}

int saved_load_roofs(const char *path, struct result *result)
{
	if (saved_load(path, result) < 0)
		return -1;
	if (roofs_most_threads(&result->machine) > 0)
		return 0;
	print_error("'%s' holds no roofs; name a file written by 'rlprof machine --json'", path);
	return -1;
}

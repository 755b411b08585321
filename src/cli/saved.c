#include "cli/saved.h"

#include <stdlib.h>

#include "util/jsonio.h"
#include "util/util.h"

int saved_load(const char *path, struct result *result)
{
	*result = (struct result){0};
	char *problem = NULL;
	json_t *json = jsonio_load(path, &problem);
	if (!json) {
		print_error("%s; name a file written by 'rlprof --json' or 'rlprof machine --json'", problem);
		free(problem);
		return -1;
	}
	bool is_machine = json_object_get(json, "compute") || json_object_get(json, "memory");
	problem = is_machine ? roofs_from_json(json, &result->machine) : result_from_json(json, result);
	json_decref(json);
	if (!problem)
		return 0;
	print_error("cannot use '%s': %s; name a file written by 'rlprof --json' or 'rlprof machine --json'",
		    path, problem);
	free(problem);
	return -1;
}

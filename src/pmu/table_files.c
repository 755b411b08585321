#include "pmu/table_files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/jsonio.h"
#include "util/util.h"

// A JSON array of the files in events/, which rules.mk turns into C.
extern const unsigned char built_in_event_files[];

static bool mark_entry(json_t *entry, const char *path)
{
	return json_is_object(entry) &&
	       (!path || json_object_set_new(entry, "file", jsonio_string(path)) == 0);
}

static bool add_cpus(json_t *all, json_t *added, const char *path)
{
	for (size_t i = 0; i < json_array_size(added); i++) {
		json_t *entry = json_array_get(added, i);
		if (!mark_entry(entry, path) || json_array_insert(all, i, entry) < 0)
			return false;
	}
	return !added || json_is_array(added);
}

static bool add_named(json_t *all, json_t *added, const char *path)
{
	for (void *at = json_object_iter(added); at; at = json_object_iter_next(added, at))
		if (!mark_entry(json_object_iter_value(at), path))
			return false;
	return !added || json_object_update(all, added) == 0;
}

// `path` is NULL for a built-in file.
static char *add_file(json_t *catalogue, json_t *file, const char *path)
{
	json_t *cpus = NULL, *cores = NULL, *sets = NULL;
	if (json_unpack(file, "{s?o s?o s?o !}", "cpus", &cpus, "cores", &cores, "sets", &sets) == 0 &&
	    add_cpus(json_object_get(catalogue, "cpus"), cpus, path) &&
	    add_named(json_object_get(catalogue, "cores"), cores, path) &&
	    add_named(json_object_get(catalogue, "sets"), sets, path))
		return NULL;
	return xasprintf(
		"%s is not an event table, which holds only \"cpus\" (a list of objects), \"cores\" and "
		"\"sets\" (objects by name)",
		path ? path : "a built-in file");
}

static char *add_built_in_files(json_t *catalogue)
{
	json_error_t problem;
	json_t *files = json_loads((const char *)built_in_event_files, JSON_REJECT_DUPLICATES, &problem);
	char *error = files ? NULL : xasprintf("a built-in event file is not JSON: %s", problem.text);
	for (size_t i = 0; !error && i < json_array_size(files); i++)
		error = add_file(catalogue, json_array_get(files, i), NULL);
	json_decref(files);
	return error;
}

static char *add_user_file(json_t *catalogue, const char *directory, const char *name)
{
	char *path = xasprintf("%s/%s", directory, name), *error = NULL;
	json_t *file = jsonio_load(path, &error);
	if (file)
		error = add_file(catalogue, file, path);
	json_decref(file);
	free(path);
	return error;
}

static int is_table_file(const struct dirent *entry)
{
	return fnmatch("*.json", entry->d_name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

static char *add_user_files(json_t *catalogue, const char *directory)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, is_table_file, alphasort);
	if (count < 0)
		return xasprintf("cannot read the events directory '%s': %s", directory, strerror(errno));
	char *error = count ? NULL : xasprintf("the events directory '%s' holds no .json file", directory);
	for (int i = 0; i < count; i++) {
		if (!error)
			error = add_user_file(catalogue, directory, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return error;
}

char *table_files_read(json_t *catalogue, const char *directory)
{
	json_object_set_new(catalogue, "cpus", json_array());
	json_object_set_new(catalogue, "cores", json_object());
	json_object_set_new(catalogue, "sets", json_object());
	char *error = add_built_in_files(catalogue);
	return error || !directory ? error : add_user_files(catalogue, directory);
}

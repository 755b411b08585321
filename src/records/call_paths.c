#include "records/call_paths.h"

#include <stdlib.h>
#include <string.h>

#include "util/key_index.h"
#include "util/util.h"

struct known_path {
	uint64_t key[5];
	uint32_t number;
};

static uint32_t append_path(struct call_paths *paths, struct path path)
{
	paths->items = xgrow(paths->items, paths->count, sizeof(path));
	paths->items[paths->count] = path;
	return paths->count++;
}

uint32_t call_paths_add(struct call_paths *paths, struct path path)
{
	struct known_path wanted = {
		.key = {path.parent, path.step, path.call.function, path.call.address, path.other}};
	struct known_path *found =
		hash_index_find(&paths->index, &wanted, offsetof(struct known_path, number));
	if (found)
		return found->number;
	if (paths->count == NO_PATH)
		append_path(paths, (struct path){0});
	struct known_path *known = xcalloc(1, sizeof(*known));
	*known = wanted;
	hash_index_add(&paths->index, known, offsetof(struct known_path, number));
	return known->number = append_path(paths, path);
}

uint32_t call_paths_add_script_line(struct call_paths *paths, const char *file, const char *function,
				    int line, int function_line)
{
	char *key = xasprintf("%d %d %zu %s%s", line, function_line, strlen(file), file, function);
	size_t place = key_index(&paths->script_line_places, key, paths->script_line_count);
	free(key);
	if (place < paths->script_line_count)
		return place;
	paths->script_lines =
		xgrow(paths->script_lines, paths->script_line_count++, sizeof(struct script_line));
	paths->script_lines[place] =
		(struct script_line){xstrdup(file), xstrdup(function), line, function_line};
	return place;
}

void call_paths_release(struct call_paths *paths)
{
	for (size_t i = 0; i < paths->script_line_count; i++) {
		free(paths->script_lines[i].file);
		free(paths->script_lines[i].function);
	}
	free(paths->script_lines);
	free(paths->items);
	hash_index_release(&paths->index, free);
	json_decref(paths->script_line_places);
	*paths = (struct call_paths){0};
}

#include "cli/saved_set.h"

#include <stdlib.h>
#include <string.h>

#include "cli/saved.h"
#include "job/merge.h"
#include "job/rank_files.h"
#include "util/jsonio.h"
#include "util/util.h"

// Whether the files are ranks of one job. The same rank from different jobs, as from before and after a
// change, is to be compared and not merged.
static bool holds_job(const struct saved_file *files, size_t count)
{
	const struct result *first = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct result *result = &files[i].result;
		if (!is_rank_of_job(result))
			continue;
		if (!first)
			first = result;
		else if (result->rank != first->rank ||
			 (result->job.id && first->job.id && strcmp(result->job.id, first->job.id) == 0))
			return true;
	}
	return false;
}

static int finish_job(struct merge *merge, struct saved_set *set)
{
	while (set->count > 1)
		machine_file_release(&set->files[--set->count].machine);
	set->files[0].path = "job";
	char *problem = merge_finish(merge, &set->files[0].result);
	if (!problem)
		return 0;
	print_error("%s", problem);
	free(problem);
	return -1;
}

int saved_set_load(char *const paths[], struct saved_set *set)
{
	*set = (struct saved_set){0};
	while (paths[set->count])
		set->count++;
	set->files = xcalloc(set->count, sizeof(*set->files));
	for (size_t i = 0; i < set->count; i++)
		set->files[i].path = paths[i];

	// Each rank is merged as soon as it is read, so that thousands of them need little memory.
	int status = 0;
	size_t merged = 0;
	struct merge *merge = NULL;
	for (size_t i = 0; i < set->count && status == 0; i++) {
		status = saved_load_whole(paths[i], &set->files[i].result, &set->files[i].machine);
		if (!merge && holds_job(set->files, i + 1))
			merge = merge_new();
		for (; merge && status == 0 && merged <= i; merged++)
			merge_add(merge, paths[merged], &set->files[merged].result);
	}
	if (merge && status == 0)
		status = finish_job(merge, set);
	merge_free(merge);
	return status;
}

static bool holds_other_rank(const char *path, const struct result *shown)
{
	char *problem = NULL;
	json_t *json = jsonio_load(path, &problem);
	const json_t *rank = json_object_get(json, "rank");
	bool found = json_is_integer(rank) && json_integer_value(rank) != shown->rank &&
		     json_integer_value(json_object_get(json_object_get(json, "job"), "size")) > 1;
	json_decref(json);
	free(problem);
	return found;
}

// With `--json out.*.json`, the shell expands the glob, and the first rank's file becomes the output.
int saved_set_protect_ranks(const struct saved_set *set, const struct reports *reports)
{
	const struct result *shown = &set->files[0].result;
	bool lacks_ranks = shown->job.size > 1 && shown->job.member_count < (size_t)shown->job.size;
	int status = 0;
	for (enum report_format format = 0; lacks_ranks && format < REPORT_BASELINE && status == 0;
	     format++) {
		if (!reports->patterns[format])
			continue;
		char *path = output_expand(reports->patterns[format]);
		if (output_replaces(reports->outputs[format], path) && holds_other_rank(path, shown)) {
			print_error("an output would replace '%s', which is a rank's result; name a new file "
				    "before those of the ranks",
				    path);
			status = -1;
		}
		free(path);
	}
	return status;
}

void saved_set_release(struct saved_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		result_release(&set->files[i].result);
		machine_file_release(&set->files[i].machine);
	}
	free(set->files);
	*set = (struct saved_set){0};
}

#include "cli/source_checksums.h"

#include <string.h>
#include <sys/stat.h>

#include "model/authorship.h"
#include "util/source_file.h"
#include "util/util.h"

static const char *module_with(const struct parts *parts, const char *function)
{
	for (size_t i = 0; i < parts->count; i++)
		if (strcmp(parts->items[i].name, function) == 0)
			return parts->items[i].module;
	return NULL;
}

// When the code of the line was built. For Python, that is when the run started.
static time_t time_of_build(const struct result *result, const struct part *line, time_t started)
{
	if (line->is_python)
		return started;
	const char *module =
		module_with(&result->callers, line->name) ?: module_with(&result->functions, line->name);
	// A function that was inlined everywhere has no module of its own, and is most often the program's.
	struct stat status;
	bool is_known = stat(module ?: result->command[0], &status) == 0;
	return is_known && status.st_mtime < started ? status.st_mtime : started;
}

void source_checksums_record(struct result *result, time_t started)
{
	for (size_t i = 0; i < result->lines.count; i++) {
		struct part *line = &result->lines.items[i];
		struct source_file file;
		if (!line_is_hot(result, line) || !source_file_read(line->file, &file))
			continue;
		if ((time_t)(file.modified_ns / 1000000000) <= time_of_build(result, line, started))
			line->source_checksum = xstrdup(file.checksum);
		source_file_release(&file);
	}
}

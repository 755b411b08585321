#include "model/authorship.h"

#include <string.h>

#include "util/library_paths.h"

enum authorship authorship_in_function(const struct result *result, const struct part *function,
				       const char *file)
{
	// The result's lines are the best guide: they were chosen with --own, on the machine that had the
	// files.
	file = file ?: function->file;
	for (const struct part *line = result->lines.items; line < result->lines.items + result->lines.count;
	     line++) {
		if (file && line->file && strcmp(file, line->file) == 0)
			return CODE_OF_USER;
		if (line->kernel && strcmp(line->kernel, function->name) == 0)
			return CODE_OF_LIBRARY;
	}
	const char *module = function->module ?: "";
	bool is_library = path_is_of_library(module) ||
			  (file ? path_is_of_library(file) : strstr(module, ".so") != NULL);
	return is_library ? CODE_OF_LIBRARY : CODE_OF_USER;
}

bool line_is_import(const struct part *line)
{
	return line && line->kernel && strcmp(line->kernel, IMPORT_KERNEL) == 0;
}

enum authorship authorship_beneath(const struct part *line)
{
	if (!line->kernel)
		return CODE_OF_USER;
	if (!line->is_python)
		return CODE_OF_LIBRARY;
	const char *module = basename(line->kernel_module ?: "");
	bool is_interpreter = strncmp(module, "python", strlen("python")) == 0 ||
			      strncmp(module, "libpython", strlen("libpython")) == 0;
	return is_interpreter || line_is_import(line) ? CODE_OF_INTERPRETER : CODE_UNDER_PYTHON;
}

bool line_is_hot(const struct result *result, const struct part *line)
{
	// Lines do not overlap, so at most 100 can have a hundredth of the time, unless the result is
	// damaged.
	enum { MOST_LINES = 100 };
	return line->file && line - result->lines.items < MOST_LINES &&
	       line->point.counts.seconds.value >= result->total.counts.seconds.value / MOST_LINES;
}

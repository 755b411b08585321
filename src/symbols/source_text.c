#include "symbols/source_text.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/util.h"

enum { LARGEST_FILE_BYTES = 16 << 20, LONGEST_LINE = 1000 };

static json_t *read_line(const char *path, int number, uint64_t built_ns)
{
	struct stat status;
	bool is_usable = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
			 status.st_size <= LARGEST_FILE_BYTES &&
			 status.st_mtim.tv_sec * 1000000000ul + status.st_mtim.tv_nsec <= built_ns;
	FILE *file = is_usable ? fopen(path, "re") : NULL;
	if (!file)
		return json_null();
	char *line = NULL;
	size_t capacity = 0;
	while (number > 0 && getline(&line, &capacity, file) > 0)
		number--;
	json_t *text =
		number == 0 && line && strlen(line) <= LONGEST_LINE ? json_string_nocheck(line) : json_null();
	free(line);
	fclose(file);
	return text;
}

const char *source_texts_line(struct source_texts *texts, const char *file, int number, uint64_t built_ns)
{
	if (!texts->lines)
		texts->lines = json_object();
	char *key = xasprintf("%d %s", number, file);
	if (!json_object_get(texts->lines, key))
		json_object_set_new_nocheck(texts->lines, key, read_line(file, number, built_ns));
	const char *text = json_string_value(json_object_get(texts->lines, key));
	free(key);
	return text;
}

void source_texts_release(struct source_texts *texts)
{
	json_decref(texts->lines);
	texts->lines = NULL;
}

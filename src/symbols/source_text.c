#include "symbols/source_text.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/source_file.h"
#include "util/util.h"

enum { LONGEST_LINE = 1000 };

static json_t *read_line(const char *path, int number, uint64_t built_ns)
{
	struct source_file file;
	char *absolute = realpath(path, NULL);
	bool is_read = absolute && source_file_read(absolute, &file);
	free(absolute);
	if (!is_read)
		return json_null();
	char *line = file.modified_ns <= built_ns ? source_file_line(&file, number) : NULL;
	json_t *text = line && strlen(line) <= LONGEST_LINE ? json_string_nocheck(line) : json_null();
	free(line);
	source_file_release(&file);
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

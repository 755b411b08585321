// Lines of the user's source files. Each is read once.
#pragma once

#include <jansson.h>
#include <stdint.h>

// Starts as all zeros.
struct source_texts {
	json_t *lines;
};

// Returns NULL if the line cannot be read, or its file was changed after `built_ns`. The text belongs to
// `texts`.
const char *source_texts_line(struct source_texts *texts, const char *file, int number, uint64_t built_ns);
void source_texts_release(struct source_texts *texts);

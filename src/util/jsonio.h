// rlprof's conventions on top of Jansson: null is "unknown", and any bytes can be saved as text.
#pragma once

#include <jansson.h>
#include <stdio.h>

// Reads a file that holds one JSON object; "-" is stdin. On failure returns NULL and sets *error to a message
// that names the file and the cause. The caller frees it, and adds the next step.
json_t *jsonio_load(const char *path, char **error);

// Indented, with a final newline.
void jsonio_write(const json_t *value, FILE *stream);

// A list that may be long. Its items are made, written and freed one at a time, which takes half as long as
// building a tree of all of them.
struct jsonio_list {
	const char *key; // needs no escapes
	size_t count;
	json_t *(*make_item)(const void *context, size_t index);
	const void *context;
};

// Writes `object`, which must not be empty, with the lists as its last members. Each item takes one line.
void jsonio_write_with_lists(const json_t *object, const struct jsonio_list lists[], size_t count,
			     FILE *stream);

// null for NAN and infinity; an integer for a whole number.
json_t *jsonio_number(double number);
// NAN for anything but a number, NULL included.
double jsonio_number_value(const json_t *value);

// null for NULL. Bytes that are not UTF-8 become \xNN.
json_t *jsonio_string(const char *text);

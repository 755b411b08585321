// A list of gates, from the command line, from files, or by default.
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "gate/gate.h"

// All zeros is an empty list.
struct gates {
	struct gate *items;
	size_t count;
};

// These return NULL, or what is wrong, for the caller to free.
char *gates_add(struct gates *gates, const char *text);
// One gate a line, with blank lines and # comments. `path` is for messages.
char *gates_read(struct gates *gates, FILE *file, const char *path);

bool gates_name_cost(const struct gates *gates);

// The names and globs that the gates have in brackets. The list ends with NULL; the caller frees the list
// alone.
const char **gates_parts(const struct gates *gates);

void gates_release(struct gates *gates);

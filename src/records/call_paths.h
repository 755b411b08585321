// The call paths of all processes. A row's key names one by its number.
#pragma once

#include <jansson.h>

#include "records/code.h"
#include "util/hash_index.h"

// A line of a Python script.
struct script_line {
	char *file, *function;
	int line, function_line;
};

// A path is its parent, and one more step.
struct path {
	uint32_t parent;
	enum path_step step;
	struct code_address call; // with PATH_CALL: its last byte
	uint32_t callee;          // likewise; NO_FUNCTION if the call does not name it
	uint32_t other;           // the other path, or with PATH_SCRIPT_LINE an index into `script_lines`
};

// Starts as all zeros.
struct call_paths {
	struct path *items; // each after those that it names; NO_PATH's is unused
	size_t count;
	struct script_line *script_lines;
	size_t script_line_count;
	struct hash_index index;
	json_t *script_line_places;
};

// These find or add, and return the number.
uint32_t call_paths_add(struct call_paths *paths, struct path path);
uint32_t call_paths_add_script_line(struct call_paths *paths, const char *file, const char *function,
				    int line, int function_line);
void call_paths_release(struct call_paths *paths);

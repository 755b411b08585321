// Tells the user's own code from that of libraries.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// Starts as all zeros, but for `globs`.
struct own_code {
	const char *const *globs; // from --own; the list ends with NULL, and may be NULL
	json_t *installed_directories;
};

bool own_code_has_globs(const struct own_code *own);
// Whether any of an executable's or a library's code can be the user's.
bool own_code_may_be_in(struct own_code *own, const char *module);
// For a source file that was compiled into `module`, or with a NULL module for a script.
bool own_code_has_file(struct own_code *own, const char *file, const char *module, bool is_program);
void own_code_release(struct own_code *own);

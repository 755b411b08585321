// Puts names and lines to the steps of call paths. Each address is looked up once.
#pragma once

#include "records/call_paths.h"
#include "records/own_code.h"
#include "util/hash_index.h"

// A function as users know it: with its clones and parallel regions, wherever it was inlined.
struct routine {
	char *name;
	char **other_names; // as in struct part
	const char *module; // NULL for generated code and for Python
	char *file;
	int line;
	size_t number;               // in frames.routines
	bool is_python, is_nameless; // the latter goes by its address
	bool is_programs_own;        // a proper function of the executable
};

// A line of a routine. An address has a frame for its function, and one for each inlined call that holds it.
struct frame {
	struct routine *routine;
	const struct code_module *owner; // NULL for Python
	char *file;                      // NULL if unknown
	int line;
	bool is_own; // the line is in the user's own code
	bool is_inlined;
	bool is_outlined; // its function is the body of an OpenMP construct
};

// The outermost first.
struct frame_list {
	struct frame *items;
	size_t count;
};

// The caller sets `code`, `paths`, `own` and `is_minor`. The rest starts as all zeros.
struct frames {
	struct code *code;
	const struct call_paths *paths;
	struct own_code own;
	const bool *is_minor; // by function: these are not worth reading lines for; may be NULL
	struct routine **routines;
	size_t routine_count;
	json_t *routine_places;
	const struct frame_list **by_path; // of each path's last step, once it is known
	struct hash_index index, tail_calls;
};

// Stands for a function's code in general, which is put at the line that defines it.
enum { ANY_ADDRESS = 0 };

// These lists last as long as `frames` does.
const struct frame_list *frames_at(struct frames *frames, struct code_address place);
// For a path that ends with a call or a line of a script.
const struct frame_list *frames_of_step(struct frames *frames, const struct path *path);
void frames_release(struct frames *frames);

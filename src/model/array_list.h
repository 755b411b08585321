// The arrays (arrays.h) of a whole run, whose DRAM bytes add up to the total's.
#pragma once

#include "model/fields.h"

// Stands for all arrays that are too small to list.
#define OTHER_ARRAYS "[other]"

enum array_kind {
	ARRAY_ALLOCATED,
	ARRAY_STATIC,
	ARRAY_FILE,
	ARRAY_STACK,
	ARRAY_HEAP,
	ARRAY_UNKNOWN,
	ARRAY_KIND_COUNT
};

// Unknown is NULL or NAN.
struct array {
	struct array_name name;
	const char *function; // the one that contains the line
	int kind;
	double size; // the most bytes that it held at one time
	struct estimate dram_bytes;
	double dram_write_bytes;
};

// How many times over its size it went to or from DRAM, or NAN.
double array_times_moved(const struct array *array);

// Adds to the array of that name and place, or appends a copy. Sizes add up, as those of a job's ranks do.
void arrays_add(struct array_list *arrays, const struct array *array);
void arrays_add_all(struct array_list *arrays, const struct array_list *added);
// Puts the most traffic first, and rounds it to whole bytes.
void arrays_finish(struct array_list *arrays);
void arrays_scale(struct array_list *arrays, double factor);
void arrays_release(struct array_list *arrays);

// Both read or write the key "arrays". The first is for a result. The second is for a part, which has the key
// only if some of its arrays are known.
void arrays_fields(struct fields fields, struct array_list *arrays);
void main_arrays_fields(struct fields fields, struct main_arrays *arrays);

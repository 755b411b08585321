// Attributes DRAM traffic to data. An *array* is all the memory that one line of the source allocates, or a
// static variable, or a mapped file. Other memory has a name in brackets, such as "[heap]".
//
// The texts are interned (util/permanent.h), and may hold any bytes.
#pragma once

#include <stdbool.h>

// Unknown is NULL or -1. `file` is that of the source, or the mapped file itself.
struct array_name {
	const char *name, *file;
	int line;
};

// Gives an arbitrary but consistent order, for searching.
int array_names_compare(struct array_name a, struct array_name b);
bool array_names_equal(struct array_name a, struct array_name b);

enum { MAIN_ARRAYS = 6 };

// The arrays with the most of a part's DRAM bytes, the largest first. All zeros means that none is known.
struct main_arrays {
	struct array_share {
		struct array_name array; // without a name in the places that are not used
		double share;
	} items[MAIN_ARRAYS];
};

// Adds to an array's share. Where there is no room, the least share is dropped.
void main_arrays_add_share(struct main_arrays *arrays, struct array_share added);
// Merges the arrays of two parts into `sum`. Each share is weighted by the DRAM bytes of its part.
void main_arrays_add(struct main_arrays *sum, double sum_bytes, const struct main_arrays *added,
		     double added_bytes);

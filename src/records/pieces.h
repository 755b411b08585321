// The code that ran, symbol by symbol, with names and rows.
#pragma once

#include "records/code.h"

// The code of one symbol. A function is all the pieces with its identity: its clones and its parallel
// regions.
struct piece {
	struct code_module *owner;
	const struct symbol *symbol; // NULL for code that has none
	struct row *const *rows;     // in order of their loops
	size_t row_count;
	char *name, *identity;
	char **other_names; // as in struct part
	bool is_clone;
};

struct pieces {
	struct piece *items; // each function's together, its original before its clones
	size_t count;
	struct piece unplaced; // which has only rows
};

// Reorders the table's rows, and points into them.
struct pieces pieces_list(const struct code *code, struct recording *recording);
void pieces_release(struct pieces *pieces);

// How many pieces, from `first` on, are of one function.
size_t pieces_of_function(const struct pieces *pieces, size_t first);

// By function, and then by loop.
void rows_sort_by_loop(struct recording *recording);
// After pieces_list(): the name of a row's function, for the caller to free.
char *function_name(const struct code *code, uint32_t function);

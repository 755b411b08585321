// The ledger's code, symbol by symbol, with names and estimates.
#pragma once

#include "instrument/estimate.h"
#include "instrument/ledger.h"

// The code of one symbol. A function is all the pieces with its name: its clones and its parallel regions.
struct piece {
	struct module_account *owner;
	const struct symbol *symbol; // NULL for code that has none
	const struct function_account *account;
	char *name;
	bool is_clone;
};

struct pieces {
	struct piece *items; // in order of their names, each function's original before its clones
	size_t count;
	const struct run_facts *facts;
	double working_scale, wall_scale; // these make the times add up to the total's
};

struct pieces pieces_list(struct ledger *ledger, const struct counts *total, const struct run_facts *facts);
void pieces_release(struct pieces *pieces);

// How many pieces, from `first` on, are of one function.
size_t pieces_of_function(const struct pieces *pieces, size_t first);

// For the account of a piece or of one of its loops.
struct counts pieces_estimate(const struct pieces *pieces, const struct account *account);

// The functions of one ELF file, by address.
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "symbols/demangle.h"

struct symbol {
	uint64_t start, end;
	const char
		*name; // as the linker has it, and it belongs to the ELF file; "" if only its extent is known
	bool has_size; // in a table of symbols
	uint8_t binding;
};

// Starts as all zeros.
struct symbol_table {
	struct symbol *symbols; // in order of address, without aliases
	size_t count;
	struct symbol *aliases; // the further symbols at those addresses, in order too
	size_t alias_count;
	enum dialect dialect;
};

// Adds the file's full table if it has one, and else its exported symbols.
void symbol_table_add_file(struct symbol_table *table, Elf *elf);
void symbol_table_add(struct symbol_table *table, struct symbol symbol);
// Call this once, after adding and before finding.
void symbol_table_sort(struct symbol_table *table);
// Adds, to a sorted table, the functions that only the file's .eh_frame knows.
void symbol_table_fill_gaps(struct symbol_table *table, Elf *elf);
void symbol_table_release(struct symbol_table *table);

// The index of the function that holds `address`, or `count` if none does.
size_t symbol_table_find(const struct symbol_table *table, uint64_t address);
// Returns how many aliases the symbol has, and points to the first.
size_t symbol_table_aliases(const struct symbol_table *table, const struct symbol *symbol,
			    const struct symbol **first);

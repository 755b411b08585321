// The functions of one ELF file, by address.
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "symbols/demangle.h"

struct symbol {
	uint64_t start, end;
	const char *name; // as the linker has it; it belongs to the ELF file
	bool has_size;
	uint8_t binding;
};

struct symbol_table {
	struct symbol *symbols; // in order of address, without aliases
	size_t count;
	enum dialect dialect;
};

// Takes the full table if the file has one, and else the exported symbols.
void symbol_table_read(struct symbol_table *table, Elf *elf);
void symbol_table_release(struct symbol_table *table);

// The index of the function that holds `address`, or `count` if none does.
size_t symbol_table_find(const struct symbol_table *table, uint64_t address);

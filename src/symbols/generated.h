// The names that a JIT compiler gives to the code that it makes, in a perf map or through GDB's interface.
#pragma once

#include <stdio.h>

#include "symbols/source.h"
#include "symbols/symbol_table.h"

// In the order in which they were announced. Starts as all zeros.
struct generated_names {
	struct generated_name {
		uint64_t start, end;
		char *name;
	} * items;
	size_t count;
};

// Each line is "START SIZE NAME", with the numbers in hexadecimal. Other lines are skipped.
void generated_read_perf_map(struct generated_names *names, FILE *file);
// For an object file whose sections have the addresses at which they were loaded.
void generated_read_object(struct generated_names *names, Elf *object);
struct generated_names generated_copy(const struct generated_names *names);
void generated_release(struct generated_names *names);

// A JIT uses addresses again, and the latest name for an address counts. The table points into `names`.
struct symbol_table generated_symbols(const struct generated_names *names);

// The name in the source, without what differs from run to run, and the file and line if the name has them.
struct source_place generated_describe(const char *name);

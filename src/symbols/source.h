// From addresses to files and lines, by a module's DWARF.
#pragma once

#include <gelf.h>
#include <stdint.h>

#include "symbols/function_traits.h"

struct source;

// The texts are the caller's to free. Unknown is NULL or -1.
struct source_place {
	char *file;
	int line;
	char *function;
};

// Returns NULL if the file has no usable DWARF.
struct source *source_open(Elf *elf);
// Accepts NULL.
void source_close(struct source *source);

// Where the function that starts at `address` is defined. Leaves `function` NULL.
struct source_place source_of_function(struct source *source, uint64_t address);

// The line of one instruction, and the inlined function that it came from, if any. Code that was inlined from
// the compiler's and the system's headers is put at the line that called it.
struct source_place source_of_instruction(struct source *source, uint64_t address);

// The compiler and its flags, as DW_AT_producer has them, or NULL. The text belongs to `source`.
const char *source_producer(struct source *source, uint64_t address);

struct source_call {
	// Of an inlined function, with its name. It is all unknown for the first call.
	struct source_place definition;
	struct source_place place; // the line in that function, without a name
};

enum { MOST_SOURCE_CALLS = 65 };

// Lists the function that holds an instruction and then the inlined calls that do, and returns how many there
// are, or 0 if it has no line.
int source_of_calls(struct source *source, uint64_t address, struct source_call calls[MOST_SOURCE_CALLS]);

// The function whose text holds the one at `address`: for the bodies of parallel regions, which clang does
// not name. Returns NULL if unknown; the caller frees the name.
char *source_enclosing_function(struct source *source, uint64_t address);

// Of the function at this depth in the list that source_of_calls() gives. `variable` may be NULL.
struct function_traits source_function_traits(struct source *source, uint64_t address, int depth,
					      const char *variable);

// Where the static variable at `address` is defined. Leaves `function` NULL.
struct source_place source_of_variable(struct source *source, uint64_t address);

// From addresses to files and lines, by a module's DWARF.
#pragma once

#include <gelf.h>
#include <stdint.h>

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

// The function whose text holds the one at `address`: for the bodies of parallel regions, which clang does
// not name. Returns NULL if unknown; the caller frees the name.
char *source_enclosing_function(struct source *source, uint64_t address);

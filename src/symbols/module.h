// An executable or library that a program ran, as it was then.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "symbols/elf_file.h"
#include "symbols/generated.h"
#include "symbols/source.h"
#include "symbols/symbol_table.h"

struct file_identity {
	uint64_t device, inode, size, modified_ns;
};

struct file_identity file_identity_of(const struct stat *status);

// Without the file it still has its path, and no functions.
struct module {
	char *path;
	struct file_identity identity;
	Elf *elf, *debug_elf;
	char *image;                      // holds `elf`, if its file had no name
	struct elf_image packed;          // .gnu_debugdata
	struct generated_names generated; // in place of a file
	bool has_read_symbols;
	struct symbol_table symbols;
	struct source *source;
};

// Holds on to the file, so that the program may be rebuilt or deleted from now on. If `path` leads to another
// file, it is looked up as process `pid` sees it, which may be in a container.
void module_open(struct module *module, const char *path, struct file_identity identity, int pid);
// Gives a module that could not be opened a copy of its file. Takes over `bytes`, which are from malloc().
void module_take_image(struct module *module, char *bytes, size_t size);
// Gives a module without a file the names of one process's generated code, and takes them over.
void module_take_generated(struct module *module, struct generated_names *names);
void module_close(struct module *module);

// Call this before each spell of reading: a file that was overwritten in place must not be touched.
bool module_is_intact(const struct module *module);

const struct symbol_table *module_symbols(struct module *module);
// What users call the function of one of those symbols, or with NULL the code that has none. The caller frees
// the name.
char *module_function_name(struct module *module, const struct symbol *symbol);
// Its other names, such as those of the functions that the linker folded into it. Returns a list that ends
// with NULL, for the caller to free with each name, or NULL if there are none.
char **module_other_names(struct module *module, const struct symbol *symbol);
// Where it is defined, as source_of_function() says. `even_compressed` is for module_source().
struct source_place module_function_place(struct module *module, const struct symbol *symbol,
					  bool even_compressed);
// What the linker called the byte of code at this offset in the file. Without the file, the offset.
uint64_t module_address(const struct module *module, uint64_t file_offset);
// What to add to the linker's addresses in a process that has mapped the code as if the file began at `base`.
uint64_t module_load_bias(const struct module *module, uint64_t base);
// The linker's address of a variable, or 0.
uint64_t module_find_variable(const struct module *module, const char *name);
// What the source calls the variable at that address, for the caller to free, or NULL.
char *module_variable_name(struct module *module, uint64_t address);
// Whether the file has these bytes at this offset.
bool module_has_bytes(const struct module *module, uint64_t file_offset, const void *bytes, size_t size);

// Returns NULL if there is no debug information. What is compressed takes long to open, since all of it must
// be unpacked.
struct source *module_source(struct module *module, bool even_compressed);

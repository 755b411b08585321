// An executable or library that a program ran, as it was then.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "symbols/source.h"
#include "symbols/symbol_table.h"

struct file_identity {
	uint64_t device, inode, size, modified_ns;
};

// Without the file it still has its path, and no functions.
struct module {
	char *path;
	struct file_identity identity;
	Elf *elf, *debug_elf;
	bool has_read_symbols;
	struct symbol_table symbols;
	struct source *source;
};

// Holds on to the file, so that the program may be rebuilt or deleted from now on. If `path` leads to another
// file, it is looked up as process `pid` sees it, which may be in a container.
void module_open(struct module *module, const char *path, struct file_identity identity, int pid);
void module_close(struct module *module);

// Call this before each spell of reading: a file that was overwritten in place must not be touched.
bool module_is_intact(const struct module *module);

const struct symbol_table *module_symbols(struct module *module);
// What the linker called the byte of code at this offset in the file. Without the file, the offset.
uint64_t module_address(const struct module *module, uint64_t file_offset);

// Returns NULL if there is no debug information. What is compressed takes long to open, since all of it must
// be unpacked.
struct source *module_source(struct module *module, bool even_compressed);

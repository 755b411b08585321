// Maps ELF files as the kernel would: the program, its dynamic loader, and the runtime's decoder.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_SEGMENTS = 64 };

struct mapped_elf {
	Elf64_Ehdr header;
	Elf64_Phdr segments[MAX_SEGMENTS];
	uintptr_t bias;           // added to every address in the file
	uintptr_t segment_table;  // where the program headers are mapped
	const Elf64_Dyn *dynamic; // NULL for none
};

// Maps the ELF file that starts at `offset` in `fd`.
bool elf_map(struct mapped_elf *image, int fd, uint64_t offset);

int elf_segment_protection(const Elf64_Phdr *segment);

// Applies the relocations of a library, asking `resolve` for the symbols that it does not define.
void elf_relocate(uintptr_t bias, const Elf64_Dyn *dynamic, uintptr_t (*resolve)(const char *name));

struct elf_symbols {
	const Elf64_Sym *items;
	uint64_t count;
	const char *names;
	uint64_t name_bytes;
};

// Finds a symbol through a GNU hash table of so many words, or returns NULL. The table may be damaged.
const Elf64_Sym *elf_look_up(struct elf_symbols symbols, const uint32_t *table, uint64_t words,
			     const char *name);
// The address of a symbol that the library defines, or 0.
uintptr_t elf_find_symbol(uintptr_t bias, const Elf64_Dyn *dynamic, const char *name);

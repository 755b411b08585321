// The headers of an executable or library, as they lie in the program's memory.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

struct loaded_elf {
	uintptr_t bias; // from the linker's addresses to the process's
	const Elf64_Phdr *segments;
	int segment_count;
};

// Finds the file whose code is at `pc`. Hold the lock.
bool loaded_elf_find(struct loaded_elf *elf, uintptr_t pc);
// The address of the first segment of this type, or 0.
uintptr_t loaded_elf_segment(const struct loaded_elf *elf, uint32_t type);
// The address of a symbol that the file exports, or 0.
uintptr_t loaded_elf_symbol(const struct loaded_elf *elf, const char *name);

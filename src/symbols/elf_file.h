// ELF files on disk, and the separate files that hold their debug information. Nothing is ever downloaded.
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

// Maps the file, and keeps no descriptor. Returns NULL for anything but a regular ELF file.
Elf *elf_file_open(const char *path, struct stat *status);

// The first section of this type or name, or NULL.
Elf_Scn *elf_file_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header);
Elf_Scn *elf_file_section_named(Elf *elf, const char *name, GElf_Shdr *header);
// The full table of symbols if the file has one, else the exported ones, else NULL.
Elf_Data *elf_file_symbols(Elf *elf, GElf_Shdr *header);

// Looks where GDB does, by build ID and by .gnu_debuglink. Returns NULL if no file is of the same build.
Elf *elf_file_open_debug(Elf *elf, const char *path);

// An ELF file that is only in memory. All zeros is none.
struct elf_image {
	Elf *elf;
	char *bytes;
};

// Takes over `bytes`, which are from malloc(). `elf` is NULL if they are no ELF file.
struct elf_image elf_image_open(char *bytes, size_t size);
void elf_image_close(struct elf_image *image);
// The small file of symbols in .gnu_debugdata, with which Fedora and RHEL ship stripped programs.
struct elf_image elf_file_unpack_symbols(Elf *elf);

#include "runtime/base/loaded_elf.h"

#include "runtime/base/base.h"
#include "runtime/base/elf_loader.h"
#include "runtime/base/peek.h"
#include "runtime/process/code_files.h"
#include "runtime/process/process.h"

// Some linkers put code a few pages further from the header in memory than it is in the file.
enum { MOST_GAP_BYTES = 64 << 10 };

static bool read_headers(struct loaded_elf *elf, uintptr_t start, uintptr_t pc)
{
	Elf64_Ehdr header;
	if (!peek(&header, start, sizeof(header)) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    !peek_is_readable(start + header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)))
		return false;
	*elf = (struct loaded_elf){0, (const Elf64_Phdr *)(start + header.e_phoff), header.e_phnum};
	for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + header.e_phnum; segment++) {
		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_offset == 0)
			elf->bias = start - segment->p_vaddr;
		if ((segment->p_flags & PF_X) && pc - (elf->bias + segment->p_vaddr) < segment->p_memsz)
			return true;
	}
	return false;
}

bool loaded_elf_find(struct loaded_elf *elf, uintptr_t pc)
{
	uint16_t mapping = code_files_mapping_at(pc);
	for (uintptr_t gap = 0; mapping != NO_MAPPING && gap <= MOST_GAP_BYTES; gap += PAGE_BYTES)
		if (read_headers(elf, process.data->mappings[mapping].base - gap, pc))
			return true;
	return false;
}

uintptr_t loaded_elf_segment(const struct loaded_elf *elf, uint32_t type)
{
	for (int i = 0; i < elf->segment_count; i++)
		if (elf->segments[i].p_type == type)
			return elf->bias + elf->segments[i].p_vaddr;
	return 0;
}

// A loader of the program's own may have left out the tables of symbols.
static bool has_readable_tables(const struct loaded_elf *elf, const Elf64_Dyn *dynamic)
{
	for (Elf64_Dyn entry; peek(&entry, (uintptr_t)dynamic, sizeof(entry)); dynamic++) {
		uintptr_t table = entry.d_un.d_ptr + (entry.d_un.d_ptr < elf->bias ? elf->bias : 0);
		bool is_table =
			entry.d_tag == DT_SYMTAB || entry.d_tag == DT_STRTAB || entry.d_tag == DT_GNU_HASH;
		if (entry.d_tag == DT_NULL || (is_table && !peek_is_readable(table, sizeof(uintptr_t))))
			return entry.d_tag == DT_NULL;
	}
	return false;
}

uintptr_t loaded_elf_symbol(const struct loaded_elf *elf, const char *name)
{
	const Elf64_Dyn *dynamic = (const Elf64_Dyn *)loaded_elf_segment(elf, PT_DYNAMIC);
	return has_readable_tables(elf, dynamic) ? elf_find_symbol(elf->bias, dynamic, name) : 0;
}

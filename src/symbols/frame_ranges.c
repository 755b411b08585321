#include "symbols/frame_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <string.h>

#include "symbols/elf_file.h"
#include "util/util.h"

enum { FORMAT_BITS = 0x0f, BASE_BITS = 0x70 };

struct frame_section {
	const unsigned char *identification;
	Elf_Data *data;
	uint64_t address; // of the section
};

// Returns 0 for the formats that no compiler uses for addresses.
static size_t encoded_bytes(uint8_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return sizeof(uint32_t);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return sizeof(uint64_t);
	default:
		return 0;
	}
}

static uint64_t read_number(const uint8_t *bytes, uint8_t encoding)
{
	uint64_t number = 0;
	memcpy(&number, bytes, encoded_bytes(encoding));
	return (encoding & FORMAT_BITS) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)number : number;
}

// A common entry (CIE) says how its functions' addresses are written. Each letter after the "z" of its
// augmentation has some bytes of data, and those of "R" are that encoding.
static uint8_t address_encoding(const struct frame_section *frames, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	if (dwarf_next_cfi(frames->identification, frames->data, true, offset, &next, &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	const Dwarf_CIE *common = &entry.cie;
	size_t at = 0;
	for (const char *letter = common->augmentation; *letter && at < common->augmentation_data_size;
	     letter++) {
		if (*letter == 'R')
			return common->augmentation_data[at];
		if (*letter == 'P')
			at += encoded_bytes(common->augmentation_data[at]);
		at += *letter == 'P' || *letter == 'L';
	}
	return DW_EH_PE_absptr;
}

// A function's entry (FDE) opens with its address and its size.
static bool read_range(const struct frame_section *frames, const Dwarf_FDE *entry, uint8_t encoding,
		       uint64_t *start, uint64_t *end)
{
	size_t bytes = encoded_bytes(encoding);
	int base = encoding & BASE_BITS;
	if (!bytes || entry->end - entry->start < (ptrdiff_t)(2 * bytes) ||
	    (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel))
		return false;
	*start = read_number(entry->start, encoding);
	if (base == DW_EH_PE_pcrel)
		*start += frames->address + (entry->start - (const uint8_t *)frames->data->d_buf);
	*end = *start + read_number(entry->start + bytes, encoding);
	return *start > 0 && *start < *end;
}

void frame_ranges_visit(Elf *elf, void (*visit)(uint64_t start, uint64_t end, void *context), void *context)
{
	static const char *const stub_sections[] = {".plt", ".plt.got", ".plt.sec"};
	GElf_Shdr header;
	uint64_t stubs[ARRAY_LENGTH(stub_sections)];
	for (size_t i = 0; i < ARRAY_LENGTH(stubs); i++)
		stubs[i] = elf_file_section_named(elf, stub_sections[i], &header) ? header.sh_addr : 0;
	Elf_Data *data = elf_rawdata(elf_file_section_named(elf, ".eh_frame", &header), NULL);
	if (!data || !data->d_buf)
		return;

	struct frame_section frames = {(const unsigned char *)elf_getident(elf, NULL), data, header.sh_addr};
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off offset = 0, next;
	     dwarf_next_cfi(frames.identification, data, true, offset, &next, &entry) == 0; offset = next) {
		uint64_t start, end;
		if (dwarf_cfi_cie_p(&entry) ||
		    !read_range(&frames, &entry.fde, address_encoding(&frames, entry.fde.CIE_pointer), &start,
				&end))
			continue;
		bool is_stub = false;
		for (size_t i = 0; i < ARRAY_LENGTH(stubs); i++)
			is_stub |= start == stubs[i];
		if (!is_stub)
			visit(start, end, context);
	}
}

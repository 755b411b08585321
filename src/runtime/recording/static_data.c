#include "runtime/recording/static_data.h"

#include <sys/mman.h>

#include "runtime/base/base.h"
#include "runtime/base/elf_loader.h"
#include "runtime/process/process.h"
#include "runtime/recording/allocators.h"
#include "runtime/recording/arrays.h"

// A library with less data than this is not worth a pass over its symbols.
enum { LEAST_DATA_BYTES = 256 << 10, LEAST_VARIABLE_BYTES = PAGE_BYTES };

static const struct {
	const char *name;
	enum hook hook;
} allocators[] = {
	{"malloc", HOOK_MALLOC},
	{"valloc", HOOK_MALLOC},
	{"pvalloc", HOOK_MALLOC},
	{"calloc", HOOK_CALLOC},
	{"realloc", HOOK_REALLOC},
	{"memalign", HOOK_MEMALIGN},
	{"aligned_alloc", HOOK_MEMALIGN},
	{"posix_memalign", HOOK_POSIX_MEMALIGN},
	// C++'s `new` usually calls malloc, but not in a file that replaces both.
	{"_Znwm", HOOK_MALLOC},
	{"_Znam", HOOK_MALLOC},
	{"_ZnwmSt11align_val_t", HOOK_MALLOC},
	{"_ZnamSt11align_val_t", HOOK_MALLOC},
};

struct elf_view {
	const char *bytes;
	uint64_t size;
	uint16_t mapping;
	uintptr_t bias;
};

// Returns NULL unless all of it is in the file.
static const void *part_of(const struct elf_view *file, uint64_t offset, uint64_t bytes)
{
	return offset <= file->size && bytes <= file->size - offset ? file->bytes + offset : NULL;
}

static const Elf64_Shdr *section_at(const struct elf_view *file, uint64_t index)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->bytes;
	const Elf64_Shdr *section =
		index < header->e_shnum
			? part_of(file, header->e_shoff + index * sizeof(*section), sizeof(*section))
			: NULL;
	return section && part_of(file, section->sh_offset, section->sh_size) ? section : NULL;
}

static const Elf64_Shdr *section_of_type(const struct elf_view *file, uint32_t type)
{
	for (int i = 0; i < ((const Elf64_Ehdr *)file->bytes)->e_shnum; i++) {
		const Elf64_Shdr *section = section_at(file, i);
		if (section && section->sh_type == type)
			return section;
	}
	return NULL;
}

// It is empty if the section is missing or damaged.
static struct elf_symbols symbols_in(const struct elf_view *file, const Elf64_Shdr *section)
{
	const Elf64_Shdr *names = section ? section_at(file, section->sh_link) : NULL;
	if (!names || !names->sh_size || file->bytes[names->sh_offset + names->sh_size - 1] != '\0')
		return (struct elf_symbols){0};
	return (struct elf_symbols){(const Elf64_Sym *)(file->bytes + section->sh_offset),
				    section->sh_size / sizeof(Elf64_Sym), file->bytes + names->sh_offset,
				    names->sh_size};
}

static void note_allocator(const struct elf_view *file, const Elf64_Sym *symbol, enum hook hook)
{
	if (symbol && symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
		allocators_add(file->bias + symbol->st_value, hook, file->mapping);
}

static void note_exported_allocators(const struct elf_view *file)
{
	const Elf64_Shdr *hashes = section_of_type(file, SHT_GNU_HASH);
	if (!hashes)
		return;
	struct elf_symbols symbols = symbols_in(file, section_at(file, hashes->sh_link));
	for (size_t i = 0; i < ARRAY_LENGTH(allocators); i++) {
		const Elf64_Sym *symbol =
			elf_look_up(symbols, (const uint32_t *)(file->bytes + hashes->sh_offset),
				    hashes->sh_size / sizeof(uint32_t), allocators[i].name);
		if (i == 0 && !symbol)
			return;
		note_allocator(file, symbol, allocators[i].hook);
	}
}

// A statically linked program exports nothing.
static void note_linked_allocators(const struct elf_view *file, struct elf_symbols symbols)
{
	for (const Elf64_Sym *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++) {
		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_name >= symbols.name_bytes)
			continue;
		for (size_t i = 0; i < ARRAY_LENGTH(allocators); i++)
			if (text_equal(symbols.names + symbol->st_name, allocators[i].name))
				note_allocator(file, symbol, allocators[i].hook);
	}
}

static void note_variables(const struct elf_view *file, struct elf_symbols symbols)
{
	for (const Elf64_Sym *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++) {
		if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_size < LEAST_VARIABLE_BYTES ||
		    symbol->st_shndx == SHN_UNDEF)
			continue;
		uint16_t array = arrays_of_origin(ORIGIN_VARIABLE, file->mapping,
						  symbol->st_value / LEAST_VARIABLE_BYTES);
		process.data->arrays[array].address = symbol->st_value;
		uintptr_t start = file->bias + symbol->st_value;
		arrays_add_block(
			(struct extent){.start = start, .end = start + symbol->st_size, .array = array});
	}
}

static void note_elf(struct elf_view *file, uintptr_t code_start, uint64_t code_offset)
{
	const Elf64_Ehdr *header = part_of(file, 0, sizeof(*header));
	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64)
		return;
	const Elf64_Phdr *segments = part_of(file, header->e_phoff, header->e_phnum * sizeof(*segments));
	uint64_t lowest = UINT64_MAX, highest = 0, data_bytes = 0;
	bool is_loaded = false, is_static = file->mapping == PROGRAM_MAPPING;
	for (int i = 0; segments && i < header->e_phnum; i++) {
		const Elf64_Phdr *segment = &segments[i];
		is_static &= segment->p_type != PT_INTERP;
		if (segment->p_type != PT_LOAD)
			continue;
		lowest = MIN(lowest, align_down(segment->p_vaddr, PAGE_BYTES));
		highest = MAX(highest, align_up(segment->p_vaddr + segment->p_memsz, PAGE_BYTES));
		data_bytes += segment->p_flags & PF_W ? segment->p_memsz : 0;
		if ((segment->p_flags & PF_X) && align_down(segment->p_offset, PAGE_BYTES) == code_offset) {
			file->bias = code_start - align_down(segment->p_vaddr, PAGE_BYTES);
			is_loaded = true;
		}
	}
	if (!is_loaded)
		return;
	arrays_add_mapping(file->bias + lowest, file->bias + highest,
			   arrays_of_origin(ORIGIN_IMAGE, file->mapping, 0));
	note_exported_allocators(file);
	if (file->mapping != PROGRAM_MAPPING && data_bytes < LEAST_DATA_BYTES)
		return;
	struct elf_symbols symbols =
		symbols_in(file, section_of_type(file, SHT_SYMTAB) ?: section_of_type(file, SHT_DYNSYM));
	note_variables(file, symbols);
	if (is_static)
		note_linked_allocators(file, symbols);
}

void static_data_note_file(int fd, uint64_t size, uint16_t mapping, uintptr_t start, uint64_t offset)
{
	long bytes = sys(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (sys_failed(bytes))
		return;
	note_elf(&(struct elf_view){.bytes = (const char *)bytes, .size = size, .mapping = mapping}, start,
		 offset);
	sys(SYS_munmap, bytes, size);
}

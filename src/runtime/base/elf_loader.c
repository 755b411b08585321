#include "runtime/base/elf_loader.h"

#include <sys/mman.h>

#include "runtime/base/base.h"

int elf_segment_protection(const Elf64_Phdr *segment)
{
	// The translator has to read all code.
	return (segment->p_flags & (PF_R | PF_X) ? PROT_READ : 0) |
	       (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static bool map_segment(const Elf64_Phdr *segment, uintptr_t bias, int fd, uint64_t offset)
{
	int protection = elf_segment_protection(segment);
	uintptr_t address = bias + segment->p_vaddr, start = align_down(address, PAGE_BYTES);
	uintptr_t file_end = address + segment->p_filesz,
		  end = align_up(address + segment->p_memsz, PAGE_BYTES);
	uintptr_t zero_start = segment->p_filesz ? align_up(file_end, PAGE_BYTES) : start;
	if (segment->p_filesz) {
		if (sys_failed(sys(SYS_mmap, start, zero_start - start, protection, MAP_PRIVATE | MAP_FIXED,
				   fd, offset + align_down(segment->p_offset, PAGE_BYTES))))
			return false;
		if (segment->p_memsz > segment->p_filesz && (protection & PROT_WRITE))
			memset((void *)file_end, 0, zero_start - file_end);
	}
	return zero_start >= end || !sys_failed(sys(SYS_mmap, zero_start, end - zero_start, protection,
						    MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1));
}

// Finds room for all segments and sets the bias. The room is left unmapped, as the gaps between segments
// must be: nothing else maps memory while the runtime starts.
static bool choose_bias(struct mapped_elf *image)
{
	uintptr_t low = UINTPTR_MAX, high = 0, alignment = PAGE_BYTES;
	for (const Elf64_Phdr *segment = image->segments; segment < image->segments + image->header.e_phnum;
	     segment++) {
		if (segment->p_type != PT_LOAD)
			continue;
		low = MIN(low, align_down(segment->p_vaddr, PAGE_BYTES));
		high = MAX(high, segment->p_vaddr + segment->p_memsz);
		alignment = MAX(alignment, segment->p_align);
	}
	bool fixed = image->header.e_type == ET_EXEC;
	size_t bytes = high - low + (fixed ? 0 : alignment);
	long room = sys(SYS_mmap, fixed ? low : 0, bytes, PROT_NONE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	if (sys_failed(room))
		return false;
	sys(SYS_munmap, room, bytes);
	image->bias = fixed ? 0 : align_up(room - low, alignment);
	return !fixed || (uintptr_t)room == low;
}

bool elf_map(struct mapped_elf *image, int fd, uint64_t offset)
{
	Elf64_Ehdr *header = &image->header;
	*image = (struct mapped_elf){0};
	if (sys(SYS_pread64, fd, header, sizeof(*header), offset) != sizeof(*header) ||
	    header->e_phnum > MAX_SEGMENTS)
		return false;
	long table_bytes = header->e_phnum * (long)sizeof(Elf64_Phdr);
	if (sys(SYS_pread64, fd, image->segments, table_bytes, offset + header->e_phoff) != table_bytes ||
	    !choose_bias(image))
		return false;

	for (const Elf64_Phdr *segment = image->segments; segment < image->segments + header->e_phnum;
	     segment++) {
		if (segment->p_type == PT_DYNAMIC)
			image->dynamic = (const Elf64_Dyn *)(image->bias + segment->p_vaddr);
		if (segment->p_type != PT_LOAD)
			continue;
		if (!map_segment(segment, image->bias, fd, offset))
			return false;
		if (header->e_phoff - segment->p_offset < segment->p_filesz)
			image->segment_table =
				image->bias + segment->p_vaddr + header->e_phoff - segment->p_offset;
	}
	return true;
}

static uintptr_t dynamic_value(const Elf64_Dyn *dynamic, int tag)
{
	for (; dynamic->d_tag != DT_NULL; dynamic++)
		if (dynamic->d_tag == tag)
			return dynamic->d_un.d_val;
	return 0;
}

static void relocate_table(uintptr_t bias, const Elf64_Dyn *dynamic, int table_tag, int size_tag,
			   uintptr_t (*resolve)(const char *name))
{
	const Elf64_Sym *symbols = (const Elf64_Sym *)(bias + dynamic_value(dynamic, DT_SYMTAB));
	const char *names = (const char *)(bias + dynamic_value(dynamic, DT_STRTAB));
	const Elf64_Rela *table = (const Elf64_Rela *)(bias + dynamic_value(dynamic, table_tag));
	size_t count = dynamic_value(dynamic, size_tag) / sizeof(*table);
	for (const Elf64_Rela *relocation = table; relocation < table + count; relocation++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
		uintptr_t value = bias;
		if (ELF64_R_TYPE(relocation->r_info) != RELATIVE_RELOCATION)
			value = symbol->st_shndx == SHN_UNDEF ? resolve(names + symbol->st_name)
							      : bias + symbol->st_value;
		*(uintptr_t *)(bias + relocation->r_offset) = value + relocation->r_addend;
	}
}

// DT_RELR, which newer distributions link with: an even word is an address, and an odd one is a bitmap of
// the 63 words that follow.
static void relocate_packed(uintptr_t bias, const Elf64_Dyn *dynamic)
{
	enum { TAG_RELR_SIZE = 35, TAG_RELR = 36, BITMAP_WORDS = 63 };
	const uint64_t *table = (const uint64_t *)(bias + dynamic_value(dynamic, TAG_RELR));
	uintptr_t *next = (uintptr_t *)bias;
	for (size_t i = 0; i < dynamic_value(dynamic, TAG_RELR_SIZE) / sizeof(*table); i++) {
		if (table[i] % 2 == 0) {
			next = (uintptr_t *)(bias + table[i]);
			*next++ += bias;
			continue;
		}
		for (int word = 0; word < BITMAP_WORDS; word++)
			if (table[i] >> (word + 1) & 1)
				next[word] += bias;
		next += BITMAP_WORDS;
	}
}

void elf_relocate(uintptr_t bias, const Elf64_Dyn *dynamic, uintptr_t (*resolve)(const char *name))
{
	relocate_packed(bias, dynamic);
	relocate_table(bias, dynamic, DT_RELA, DT_RELASZ, resolve);
	relocate_table(bias, dynamic, DT_JMPREL, DT_PLTRELSZ, resolve);
}

// The table has four header words, a Bloom filter, buckets, then a chain word for each hashed symbol.
const Elf64_Sym *elf_look_up(struct elf_symbols symbols, const uint32_t *table, uint64_t words,
			     const char *name)
{
	enum { HEADER_WORDS = 4 };
	if (words < HEADER_WORDS)
		return NULL;
	uint64_t bucket_count = table[0], first_hashed = table[1], bloom_words = table[2];
	uint64_t buckets = HEADER_WORDS + 2 * bloom_words, chains = buckets + bucket_count;
	if (!bucket_count || chains > words)
		return NULL;

	uint32_t hash = 5381;
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (uint8_t)*c;
	for (uint64_t i = table[buckets + hash % bucket_count];
	     i && i >= first_hashed && i < symbols.count && chains + i - first_hashed < words; i++) {
		uint32_t chain = table[chains + i - first_hashed];
		if ((chain | 1) == (hash | 1) && symbols.items[i].st_shndx != SHN_UNDEF &&
		    symbols.items[i].st_name < symbols.name_bytes &&
		    text_equal(symbols.names + symbols.items[i].st_name, name))
			return &symbols.items[i];
		if (chain & 1)
			break;
	}
	return NULL;
}

// glibc's dynamic linker adds the bias to these entries, and others leave them alone.
static const void *dynamic_pointer(uintptr_t bias, const Elf64_Dyn *dynamic, int tag)
{
	uintptr_t value = dynamic_value(dynamic, tag);
	return (const void *)(value && value < bias ? value + bias : value);
}

uintptr_t elf_find_symbol(uintptr_t bias, const Elf64_Dyn *dynamic, const char *name)
{
	struct elf_symbols symbols = {dynamic_pointer(bias, dynamic, DT_SYMTAB), UINT64_MAX,
				      dynamic_pointer(bias, dynamic, DT_STRTAB), UINT64_MAX};
	const uint32_t *table = dynamic_pointer(bias, dynamic, DT_GNU_HASH);
	const Elf64_Sym *symbol = table && symbols.items && symbols.names
					  ? elf_look_up(symbols, table, UINT64_MAX, name)
					  : NULL;
	return symbol ? bias + symbol->st_value : 0;
}

#include "symbols/symbol_table.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/elf_file.h"
#include "util/util.h"

// A module's language shows in the run-time library that it calls.
static void note_dialect(struct symbol_table *table, const char *name)
{
	static const struct {
		const char *prefix;
		enum dialect dialect;
	} signs[] = {{"_gfortran_", DIALECT_FORTRAN},
		     {"_FortranA", DIALECT_FORTRAN},
		     {"for_rtl_", DIALECT_FORTRAN},
		     {"for_set_reentrancy", DIALECT_FORTRAN},
		     {"runtime.main", DIALECT_GO}};
	for (size_t i = 0; i < ARRAY_LENGTH(signs); i++)
		if (name[0] == signs[i].prefix[0] &&
		    strncmp(name, signs[i].prefix, strlen(signs[i].prefix)) == 0)
			table->dialect = signs[i].dialect;
}

// Hand-written assembly often gives its functions no type or size. Such a symbol reaches to the end of its
// section, until a later one cuts it short. Returns 0 if it is not code.
static uint64_t end_of_code(Elf *elf, const GElf_Sym *symbol, bool table_is_full)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	if (symbol->st_shndx == SHN_UNDEF)
		return 0;
	if (is_function && symbol->st_size)
		return symbol->st_value + symbol->st_size;
	bool is_entry = is_function || (type == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
	GElf_Shdr section;
	if (!table_is_full || !is_entry || !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section))
		return 0;
	return section.sh_flags & SHF_EXECINSTR ? section.sh_addr + section.sh_size : 0;
}

// Of several names for one function, the public and plain one comes first. A version follows any @.
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	int order = b->has_size - a->has_size;
	if (!order)
		order = (a->binding == STB_LOCAL) - (b->binding == STB_LOCAL);
	if (!order)
		order = (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
	if (!order)
		order = (int)strcspn(a->name, "@") - (int)strcspn(b->name, "@");
	return order ? order : strcmp(a->name, b->name);
}

static void drop_aliases(struct symbol_table *table)
{
	size_t kept = 0;
	for (size_t i = 0; i < table->count; i++) {
		const struct symbol *symbol = &table->symbols[i],
				    *last = kept ? &table->symbols[kept - 1] : NULL;
		bool is_label = last && last->has_size && !symbol->has_size && symbol->start < last->end;
		if (!last || (symbol->start != last->start && !is_label))
			table->symbols[kept++] = *symbol;
	}
	table->count = kept;
}

void symbol_table_read(struct symbol_table *table, Elf *elf)
{
	*table = (struct symbol_table){0};
	GElf_Shdr header;
	Elf_Scn *full = elf_file_section_of_type(elf, SHT_SYMTAB, &header);
	Elf_Data *data = elf_getdata(full ? full : elf_file_section_of_type(elf, SHT_DYNSYM, &header), NULL);
	if (!data)
		return;
	table->symbols =
		xcalloc(data->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT), sizeof(struct symbol));
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
		if (!name || !name[0])
			continue;
		note_dialect(table, name);
		uint64_t end = end_of_code(elf, &symbol, full);
		if (end > symbol.st_value)
			table->symbols[table->count++] = (struct symbol){
				symbol.st_value, end, name, symbol.st_size > 0, GELF_ST_BIND(symbol.st_info)};
	}
	qsort(table->symbols, table->count, sizeof(struct symbol), compare_symbols);
	drop_aliases(table);
}

void symbol_table_release(struct symbol_table *table)
{
	free(table->symbols);
	*table = (struct symbol_table){0};
}

size_t symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (table->symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && address < table->symbols[low - 1].end ? low - 1 : table->count;
}

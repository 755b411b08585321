#include "symbols/symbol_table.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/elf_file.h"
#include "symbols/frame_ranges.h"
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

void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
	table->symbols = xgrow(table->symbols, table->count, sizeof(symbol));
	table->symbols[table->count++] = symbol;
}

void symbol_table_add_file(struct symbol_table *table, Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = elf_file_symbols(elf, &header);
	GElf_Sym symbol;
	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
		if (!name || !name[0])
			continue;
		note_dialect(table, name);
		uint64_t end = end_of_code(elf, &symbol, header.sh_type == SHT_SYMTAB);
		if (end > symbol.st_value)
			symbol_table_add(table,
					 (struct symbol){symbol.st_value, end, name, symbol.st_size > 0,
							 GELF_ST_BIND(symbol.st_info)});
	}
}

void symbol_table_sort(struct symbol_table *table)
{
	if (!table->count)
		return;
	qsort(table->symbols, table->count, sizeof(struct symbol), compare_symbols);
	size_t kept = 1;
	for (size_t i = 1; i < table->count; i++) {
		const struct symbol *symbol = &table->symbols[i], *last = &table->symbols[kept - 1];
		bool is_label = last->has_size && !symbol->has_size && symbol->start < last->end;
		if (is_label)
			continue;
		if (symbol->start != last->start) {
			table->symbols[kept++] = *symbol;
			continue;
		}
		table->aliases = xgrow(table->aliases, table->alias_count, sizeof(*symbol));
		table->aliases[table->alias_count++] = *symbol;
	}
	table->count = kept;
}

struct gap_search {
	const struct symbol_table *named;
	struct symbol_table unnamed;
};

// A symbol without a size only marks where something starts. In a partly stripped file, the functions after
// it are not part of it.
static void add_if_unnamed(uint64_t start, uint64_t end, void *context)
{
	struct gap_search *search = context;
	size_t index = symbol_table_find(search->named, start);
	const struct symbol *holder = index < search->named->count ? &search->named->symbols[index] : NULL;
	if (!holder || (!holder->has_size && holder->start != start))
		symbol_table_add(&search->unnamed, (struct symbol){.start = start, .end = end, .name = ""});
}

void symbol_table_fill_gaps(struct symbol_table *table, Elf *elf)
{
	struct gap_search search = {.named = table};
	frame_ranges_visit(elf, add_if_unnamed, &search);
	symbol_table_sort(&search.unnamed);
	size_t named = table->count, unnamed = search.unnamed.count;
	table->count += unnamed;
	table->symbols = xreallocarray(table->symbols, table->count + 1, sizeof(struct symbol));
	// Merges the two lists from their ends.
	while (unnamed > 0) {
		struct symbol *place = &table->symbols[named + unnamed - 1];
		if (named > 0 && table->symbols[named - 1].start > search.unnamed.symbols[unnamed - 1].start)
			*place = table->symbols[--named];
		else
			*place = search.unnamed.symbols[--unnamed];
	}
	symbol_table_release(&search.unnamed);
}

void symbol_table_release(struct symbol_table *table)
{
	free(table->symbols);
	free(table->aliases);
	*table = (struct symbol_table){0};
}

static size_t count_starting_before(const struct symbol *symbols, size_t count, uint64_t address)
{
	size_t low = 0, high = count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (symbols[middle].start < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t after = count_starting_before(table->symbols, table->count, address + 1);
	return after > 0 && address < table->symbols[after - 1].end ? after - 1 : table->count;
}

size_t symbol_table_aliases(const struct symbol_table *table, const struct symbol *symbol,
			    const struct symbol **first)
{
	size_t before = count_starting_before(table->aliases, table->alias_count, symbol->start);
	*first = table->aliases ? table->aliases + before : NULL;
	return count_starting_before(table->aliases, table->alias_count, symbol->start + 1) - before;
}

#include "symbols/generated.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/elf_file.h"
#include "util/util.h"

static const char blanks[] = " \t\r\n", digits[] = "0123456789";

static void add_name(struct generated_names *names, uint64_t start, uint64_t size, const char *name)
{
	if (start + size <= start || !name || !name[0])
		return;
	names->items = xgrow(names->items, names->count, sizeof(*names->items));
	names->items[names->count++] = (struct generated_name){start, start + size, xstrdup(name)};
}

// Moves `text` past the number and the blanks after it.
static bool read_hexadecimal(char **text, uint64_t *number)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, text, 16);
	size_t gap = strspn(*text, blanks);
	*text += gap;
	return gap > 0 && errno == 0;
}

void generated_read_perf_map(struct generated_names *names, FILE *file)
{
	char *line = NULL;
	size_t capacity = 0;
	for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
		while (length > 0 && strchr(blanks, line[length - 1]))
			line[--length] = '\0';
		char *rest = line + strspn(line, blanks);
		uint64_t start, size;
		if (read_hexadecimal(&rest, &start) && read_hexadecimal(&rest, &size))
			add_name(names, start, size, rest);
	}
	free(line);
}

void generated_read_object(struct generated_names *names, Elf *object)
{
	GElf_Ehdr file;
	GElf_Shdr table, section;
	Elf_Data *data = elf_getdata(elf_file_section_of_type(object, SHT_SYMTAB, &table), NULL);
	if (!data || !gelf_getehdr(object, &file))
		return;
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
			continue;
		if (file.e_type == ET_REL && gelf_getshdr(elf_getscn(object, symbol.st_shndx), &section))
			symbol.st_value += section.sh_addr;
		add_name(names, symbol.st_value, symbol.st_size,
			 elf_strptr(object, table.sh_link, symbol.st_name));
	}
}

struct generated_names generated_copy(const struct generated_names *names)
{
	struct generated_names copy = {0};
	for (size_t i = 0; i < names->count; i++) {
		const struct generated_name *name = &names->items[i];
		add_name(&copy, name->start, name->end - name->start, name->name);
	}
	return copy;
}

void generated_release(struct generated_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i].name);
	free(names->items);
	*names = (struct generated_names){0};
}

// Names that overlap are equal.
static int compare_extents(const void *left, const void *right)
{
	const struct generated_name *a = left, *b = right;
	return (a->start >= b->end) - (a->end <= b->start);
}

static void keep(void *name)
{
	(void)name;
}

struct symbol_table generated_symbols(const struct generated_names *names)
{
	struct symbol_table table = {0};
	void *later = NULL;
	for (size_t i = names->count; i-- > 0;) {
		struct generated_name *name = &names->items[i];
		if (tfind(name, &later, compare_extents))
			continue;
		xtsearch(name, &later, compare_extents);
		symbol_table_add(&table,
				 (struct symbol){name->start, name->end, name->name, true, STB_GLOBAL});
	}
	tdestroy(later, keep);
	symbol_table_sort(&table);
	return table;
}

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

// Cuts off the separator and the number that end `text`. Returns the number, or -1 if there is none.
static int cut_number(char *text, char separator)
{
	char *last = strrchr(text, separator);
	if (!last || !last[1] || last[1 + strspn(last + 1, digits)])
		return -1;
	*last = '\0';
	unsigned long number = strtoul(last + 1, NULL, 10);
	return number < INT_MAX ? (int)number : INT_MAX;
}

// V8 writes "JS:*solve /home/a/app.js:12:3". The mark before the name is its compiler's, and is left out so
// that all versions of a function count as one.
static bool describe_javascript(const char *name, struct source_place *place)
{
	static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
	const char *rest = NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(kinds) && !rest; i++)
		rest = after_prefix(name, kinds[i]);
	if (!rest)
		return false;
	rest += strspn(rest, "*~^+'");
	const char *gap = strstr(rest, " /") ?: strstr(rest, " file://") ?: strrchr(rest, ' ');
	if (!gap)
		return false;
	char *file = xstrdup(after_prefix(gap + 1, "file://") ?: gap + 1);
	int last = cut_number(file, ':'), before = cut_number(file, ':');
	int line = before >= 0 ? before : last;
	*place = (struct source_place){file, line > 0 ? line : -1,
				       gap > rest ? xasprintf("%.*s", (int)(gap - rest), rest)
						  : xasprintf("%s:%d", basename(file), line)};
	return true;
}

// Julia numbers what it compiles: "julia_solve_1234".
static char *julia_name(const char *name)
{
	const char *rest = after_prefix(name, "julia_") ?: after_prefix(name, "japi1_");
	char *plain = rest ? xstrdup(rest) : NULL;
	if (plain && cut_number(plain, '_') >= 0 && plain[0])
		return plain;
	free(plain);
	return NULL;
}

// The JVM puts the result's type first: "double Grid.solve(double[], int)".
static char *java_name(const char *name)
{
	const char *gap = name + strcspn(name, " (<:");
	if (*gap != ' ')
		return NULL;
	size_t length = strcspn(gap + 1, " (");
	return gap[1 + length] == '(' && memchr(gap + 1, '.', length) ? xstrdup(gap + 1) : NULL;
}

// numba hides a version and a hash in C++'s tags: "solve[abi:v1][abi:c8tJTIeFIjxB](double)".
static char *name_without_tags(const char *symbol)
{
	char *name = demangle(symbol, DIALECT_PLAIN);
	for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
		memmove(tag, end + 1, strlen(end + 1) + 1);
	return name;
}

struct source_place generated_describe(const char *name)
{
	struct source_place place = {.line = -1};
	if (after_prefix(name, "_Z"))
		place.function = name_without_tags(name);
	else if (!describe_javascript(name, &place))
		place.function = julia_name(name) ?: java_name(name) ?: xstrdup(name);
	return place;
}

#include "symbols/source.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "util/util.h"

enum { DEEPEST_INLINING = MOST_SOURCE_CALLS - 1 };

struct die_range {
	uint64_t start, end;
	Dwarf_Die die;
	struct die_ranges *functions; // of a unit, once one was needed
};

struct die_ranges {
	struct die_range *items;
	size_t count;
};

// libdw's own look-up by address needs .debug_aranges, which clang leaves out.
struct source {
	Dwarf *dwarf;
	struct die_ranges units;
	struct die_ranges *variables; // once one was needed; each has only its first byte
};

static int add_spans(Dwarf_Die *die, void *context)
{
	struct die_ranges *spans = context;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		if (start == 0 || end <= start) // the linker discarded it
			continue;
		spans->items = xgrow(spans->items, spans->count, sizeof(struct die_range));
		spans->items[spans->count++] = (struct die_range){start, end, *die, NULL};
	}
	return DWARF_CB_OK;
}

// A function that several units define is in each one's list, and any of them will do.
static struct die_range *find_span(const struct die_ranges *spans, uint64_t address)
{
	for (size_t i = 0; i < spans->count; i++)
		if (spans->items[i].start <= address && address < spans->items[i].end)
			return &spans->items[i];
	return NULL;
}

struct source *source_open(Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!dwarf)
		return NULL;
	struct source *source = xcalloc(1, sizeof(*source));
	source->dwarf = dwarf;
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
		add_spans(&die, &source->units);
	return source;
}

void source_close(struct source *source)
{
	if (!source)
		return;
	for (size_t i = 0; i < source->units.count; i++) {
		struct die_ranges *functions = source->units.items[i].functions;
		free(functions ? functions->items : NULL);
		free(functions);
	}
	free(source->variables ? source->variables->items : NULL);
	free(source->variables);
	free(source->units.items);
	dwarf_end(source->dwarf);
	free(source);
}

// With -gsplit-dwarf, the functions are in a file of their own.
static Dwarf_Die contents_of(const struct die_range *unit)
{
	uint8_t type = 0;
	Dwarf_Die split;
	dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	return type == DW_UT_skeleton && split.addr ? split : unit->die;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void visit_tagged(Dwarf_Die *parent, int wanted, int (*visit)(Dwarf_Die *, void *), void *context,
			 int depth)
{
	Dwarf_Die die;
	if (depth == DEEPEST_INLINING || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		if (tag == wanted)
			visit(&die, context);
		// Types inside functions hold lambdas; other types only declare their methods, or have them
		// outside as well.
		if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
		    tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
			visit_tagged(&die, wanted, visit, context, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static Dwarf_Die *function_at(struct source *source, struct die_range *unit, uint64_t address)
{
	// A unit has a span for each of its sections, and the first keeps the list for all.
	while (unit > source->units.items && unit[-1].die.cu == unit->die.cu)
		unit--;
	if (!unit->functions) {
		unit->functions = xcalloc(1, sizeof(struct die_ranges));
		Dwarf_Die contents = contents_of(unit);
		visit_tagged(&contents, DW_TAG_subprogram, add_spans, unit->functions, 0);
	}
	struct die_range *function = find_span(unit->functions, address);
	return function ? &function->die : NULL;
}

static struct source_place place_of(struct die_range *unit, const char *file, int line)
{
	if (!file)
		return (struct source_place){.line = -1};
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
	bool can_complete = file[0] != '/' && directory && directory[0] == '/';
	while (can_complete && strncmp(file, "./", 2) == 0)
		file += 2;
	return (struct source_place){can_complete ? xasprintf("%s/%s", directory, file) : xstrdup(file),
				     line > 0 ? line : -1, NULL};
}

// Compilers give line 0 to an instruction that serves several lines; the one before it is the best guess.
static const char *line_at(struct die_range *unit, uint64_t address, int *number)
{
	enum { FARTHEST_BYTES = 64 };
	for (uint64_t at = address; address - at < FARTHEST_BYTES; at--) {
		Dwarf_Line *line = dwarf_getsrc_die(&unit->die, at);
		if (dwarf_lineno(line, number) < 0)
			break;
		if (*number > 0)
			return dwarf_linesrc(line, NULL, NULL);
	}
	return NULL;
}

// A file attribute numbers the files of the unit that it stands in, which need not be that of `die`.
static const char *file_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Die unit;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

static int line_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word line;
	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &line) == 0 ? (int)line : -1;
}

struct source_place source_of_function(struct source *source, uint64_t address)
{
	struct die_range *unit = find_span(&source->units, address);
	if (!unit)
		return place_of(unit, NULL, -1);
	Dwarf_Die *function = function_at(source, unit, address);
	int line = function ? line_attribute(function, DW_AT_decl_line) : -1;
	const char *file = line > 0 ? file_attribute(function, DW_AT_decl_file) : NULL;
	if (!file)
		file = line_at(unit, address, &line);
	return place_of(unit, file, line);
}

// Lists the inlined calls that hold `address`, the outermost first.
static int inlined_calls(Dwarf_Die *function, uint64_t address, Dwarf_Die calls[DEEPEST_INLINING])
{
	int count = 0;
	Dwarf_Die die;
	for (int status = dwarf_child(function, &die); status == 0 && count < DEEPEST_INLINING;) {
		if (dwarf_haspc(&die, address) <= 0) {
			status = dwarf_siblingof(&die, &die);
			continue;
		}
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
			calls[count++] = die;
		status = dwarf_child(&die, &die);
	}
	return count;
}

static bool is_system_file(const char *file)
{
	static const char *const marks[] = {"/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/",
					    "/rustc/"};
	for (size_t i = 0; i < ARRAY_LENGTH(marks); i++)
		if (strstr(file, marks[i]))
			return true;
	return false;
}

static char *name_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
	if (!name)
		name = dwarf_diename(function);
	return name ? demangle(name, DIALECT_PLAIN) : NULL;
}

struct source_place source_of_instruction(struct source *source, uint64_t address)
{
	struct die_range *unit = find_span(&source->units, address);
	int line = -1;
	const char *file = unit ? line_at(unit, address, &line) : NULL;
	Dwarf_Die *function = file ? function_at(source, unit, address) : NULL;
	Dwarf_Die calls[DEEPEST_INLINING];
	int depth = function ? inlined_calls(function, address, calls) : 0;
	for (int outer = depth - 1; outer >= 0 && is_system_file(file); outer--) {
		const char *caller = file_attribute(&calls[outer], DW_AT_call_file);
		if (caller && !is_system_file(caller)) {
			file = caller;
			line = line_attribute(&calls[outer], DW_AT_call_line);
			depth = outer;
		}
	}
	struct source_place place = place_of(unit, file, line);
	place.function = depth ? name_of(&calls[depth - 1]) : NULL;
	return place;
}

const char *source_producer(struct source *source, uint64_t address)
{
	struct die_range *unit = find_span(&source->units, address);
	if (!unit)
		return NULL;
	Dwarf_Attribute attribute;
	Dwarf_Die contents = contents_of(unit);
	return dwarf_formstring(dwarf_attr(&contents, DW_AT_producer, &attribute));
}

int source_of_calls(struct source *source, uint64_t address, struct source_call calls[MOST_SOURCE_CALLS])
{
	struct die_range *unit = find_span(&source->units, address);
	int line = -1;
	const char *file = unit ? line_at(unit, address, &line) : NULL;
	if (!file)
		return 0;
	Dwarf_Die *function = function_at(source, unit, address), inlined[DEEPEST_INLINING];
	int depth = function ? inlined_calls(function, address, inlined) : 0;
	calls[0].definition = place_of(unit, NULL, -1);
	for (int i = 0; i < depth; i++) {
		Dwarf_Die *call = &inlined[i];
		calls[i].place = place_of(unit, file_attribute(call, DW_AT_call_file),
					  line_attribute(call, DW_AT_call_line));
		calls[i + 1].definition = place_of(unit, file_attribute(call, DW_AT_decl_file),
						   line_attribute(call, DW_AT_decl_line));
		calls[i + 1].definition.function = name_of(call);
	}
	calls[depth].place = place_of(unit, file, line);
	return depth + 1;
}

struct enclosing_search {
	const char *file;
	int line, best_line;
	Dwarf_Die best;
};

static int consider_enclosing(Dwarf_Die *function, void *context)
{
	struct enclosing_search *search = context;
	const char *name = dwarf_diename(function), *file = file_attribute(function, DW_AT_decl_file);
	int line = line_attribute(function, DW_AT_decl_line);
	if (name && name[0] != '.' && !dwarf_hasattr(function, DW_AT_declaration) && file &&
	    strcmp(file, search->file) == 0 && line <= search->line && line > search->best_line) {
		search->best = *function;
		search->best_line = line;
	}
	return DWARF_CB_OK;
}

char *source_enclosing_function(struct source *source, uint64_t address)
{
	struct die_range *unit = find_span(&source->units, address);
	struct enclosing_search search = {0};
	if (!unit || !(search.file = line_at(unit, address, &search.line)))
		return NULL;
	Dwarf_Die contents = contents_of(unit);
	visit_tagged(&contents, DW_TAG_subprogram, consider_enclosing, &search, 0);
	return search.best_line ? name_of(&search.best) : NULL;
}

struct function_traits source_function_traits(struct source *source, uint64_t address, int depth,
					      const char *variable)
{
	struct die_range *unit = source ? find_span(&source->units, address) : NULL;
	Dwarf_Die *function = unit ? function_at(source, unit, address) : NULL, inlined[DEEPEST_INLINING];
	if (!function || depth > inlined_calls(function, address, inlined))
		return (struct function_traits){0};
	return function_traits_of(depth ? &inlined[depth - 1] : function, variable);
}

static int add_variable(Dwarf_Die *die, void *context)
{
	struct die_ranges *variables = context;
	uint64_t address = variable_fixed_address(die);
	if (address) {
		variables->items = xgrow(variables->items, variables->count, sizeof(struct die_range));
		variables->items[variables->count++] = (struct die_range){address, address + 1, *die, NULL};
	}
	return DWARF_CB_OK;
}

struct source_place source_of_variable(struct source *source, uint64_t address)
{
	if (!source->variables) {
		source->variables = xcalloc(1, sizeof(struct die_ranges));
		struct die_range unit = {0};
		for (Dwarf_CU *next = NULL;
		     dwarf_get_units(source->dwarf, next, &next, NULL, NULL, &unit.die, NULL) == 0;) {
			Dwarf_Die contents = contents_of(&unit);
			visit_tagged(&contents, DW_TAG_variable, add_variable, source->variables, 0);
		}
	}
	struct die_range *variable = find_span(source->variables, address), unit = {0};
	if (!variable || !dwarf_diecu(&variable->die, &unit.die, NULL, NULL))
		return place_of(NULL, NULL, -1);
	return place_of(&unit, file_attribute(&variable->die, DW_AT_decl_file),
			line_attribute(&variable->die, DW_AT_decl_line));
}

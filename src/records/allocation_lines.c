#include "records/allocation_lines.h"

#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "records/stack.h"
#include "symbols/source_text.h"
#include "symbols/variable_names.h"
#include "util/permanent.h"
#include "util/util.h"

enum { DEEPEST_WRAPPING = 8 };

struct allocation {
	struct array_site *site;
	struct stack stack;
	const struct frame *line;   // the one that is taken to allocate, so far; NULL if none is the user's
	const struct frame *caller; // the next line of the user's outside its function, or NULL
	bool is_settled;
};

struct allocation_search {
	struct allocation *items, *end;
	struct frames *frames;
	struct source_texts texts;
};

// Templates and inlined copies of one function are several routines.
static bool in_same_function(const struct frame *a, const struct frame *b)
{
	const struct routine *first = a->routine, *second = b->routine;
	return first == second || (first->file && second->file && first->line == second->line &&
				   strcmp(first->file, second->file) == 0);
}

static bool on_same_line(const struct frame *a, const struct frame *b)
{
	return a->line == b->line && strcmp(a->file, b->file) == 0;
}

static size_t depth_of(const struct stack *stack, const struct frame *frame)
{
	size_t depth = stack->count - 1;
	while (stack->items[depth] != frame)
		depth--;
	return depth;
}

static void move_to(struct allocation *allocation, const struct frame *line)
{
	allocation->line = line;
	allocation->caller = NULL;
	for (size_t depth = line ? depth_of(&allocation->stack, line) : 0;
	     depth-- > 0 && !allocation->caller;) {
		const struct frame *outer = allocation->stack.items[depth];
		if (outer->is_own && !in_same_function(outer, line))
			allocation->caller = outer;
	}
}

// A source file that has changed since the build may have anything on that line.
static struct variable_names variables_on(struct allocation_search *search, const struct frame *line)
{
	uint64_t built_ns = line->owner ? line->owner->module.identity.modified_ns : UINT64_MAX;
	const char *text = source_texts_line(&search->texts, line->file, line->line, built_ns);
	return variable_names_in(text ?: "", line->file);
}

// `variable` may be NULL.
static struct function_traits traits_of(struct allocation_search *search, const struct allocation *allocation,
					const char *variable)
{
	const struct call_paths *paths = search->frames->paths;
	for (uint32_t number = allocation->site->key.which; number != NO_PATH;
	     number = paths->items[number].parent) {
		struct code_address call = paths->items[number].call;
		if (paths->items[number].step != PATH_CALL)
			continue;
		const struct frame_list *list = frames_at(search->frames, call);
		for (size_t depth = 0; depth < list->count; depth++)
			if (&list->items[depth] == allocation->line)
				return source_function_traits(
					module_source(
						&search->frames->code->functions[call.function].owner->module,
						true),
					call.address, (int)depth, variable);
	}
	return (struct function_traits){0};
}

struct function_use {
	bool has_other_lines, has_other_callers;
};

static struct function_use use_of_function(const struct allocation_search *search,
					   const struct allocation *allocation)
{
	struct function_use use = {0};
	for (const struct allocation *other = search->items; other < search->end; other++) {
		if (!other->line || !in_same_function(other->line, allocation->line))
			continue;
		use.has_other_lines |= !on_same_line(other->line, allocation->line);
		use.has_other_callers |= other->caller && other->caller != allocation->caller;
	}
	return use;
}

// A function that allocates on several lines makes several arrays, and a pool keeps its memory in a variable
// that outlasts the call. Neither is a wrapper.
static bool is_in_wrapper(struct allocation_search *search, const struct allocation *allocation)
{
	const struct frame *line = allocation->line;
	struct variable_names names = variables_on(search, line);
	struct function_traits traits = traits_of(search, allocation, names.count ? names.items[0] : NULL);
	struct function_use use = use_of_function(search, allocation);
	bool makes_several = use.has_other_lines || names.count > 1, is_returned = names.is_returned;
	variable_names_release(&names);
	if (line->routine->is_python)
		return is_returned && use.has_other_callers && !makes_several;
	if (traits.result == RESULT_RAW_MEMORY)
		return traits.variable == VARIABLE_LOCAL;
	if (makes_several || line->is_outlined)
		return false;
	if (traits.variable == VARIABLE_OF_CALLER)
		return use.has_other_callers;
	return traits.variable == VARIABLE_LOCAL && traits.result == RESULT_OBJECT &&
	       (use.has_other_callers || is_returned || strcasestr(line->routine->name, "alloc"));
}

// Moves each allocation that is in a wrapper out to the wrapper's caller. All are judged before any is moved.
// Returns false once none moves.
static bool pass_wrappers(struct allocation_search *search)
{
	for (struct allocation *allocation = search->items; allocation < search->end; allocation++)
		allocation->is_settled =
			allocation->is_settled || !allocation->caller || !is_in_wrapper(search, allocation);
	bool has_moved = false;
	for (struct allocation *allocation = search->items; allocation < search->end; allocation++) {
		if (allocation->is_settled)
			continue;
		move_to(allocation, allocation->caller);
		has_moved = true;
	}
	return has_moved;
}

static bool is_allocator(const struct frame *frame)
{
	static const char *const marks[] = {"alloc", "operator new", "memalign", "mmap", "std::"};
	for (size_t i = 0; i < ARRAY_LENGTH(marks); i++)
		if (strcasestr(frame->routine->name, marks[i]))
			return true;
	return false;
}

// In `status = solve(a, b)`, a library's work space is not `status`.
static bool is_for_its_variable(const struct allocation *allocation)
{
	const struct stack *stack = &allocation->stack;
	if (allocation->line->routine->is_python)
		return true;
	for (size_t depth = depth_of(stack, allocation->line); depth < stack->count; depth++)
		if (stack->items[depth]->owner != allocation->line->owner)
			return is_allocator(stack->items[depth]);
	return true;
}

// Whether it is the first to allocate at its place in the code.
static bool is_first_at_place(const struct allocation_search *search, const struct allocation *allocation)
{
	for (const struct allocation *other = search->items; other < allocation; other++)
		if (other->line == allocation->line)
			return false;
	return true;
}

// A line such as `std::vector<double> a(n), b(n)` allocates from left to right. If it does so at as many
// places as it has variables, this returns the variable's index, and otherwise -1.
static int place_on_line(const struct allocation_search *search, const struct allocation *allocation,
			 int variable_count)
{
	int count = 0, index = -1;
	for (const struct allocation *other = search->items; other < search->end; other++) {
		if (!other->line || !on_same_line(other->line, allocation->line) ||
		    !is_first_at_place(search, other))
			continue;
		index = other->line == allocation->line ? count : index;
		count++;
	}
	return count == variable_count ? index : -1;
}

static char *name_on_line(struct allocation_search *search, const struct allocation *allocation)
{
	const struct frame *line = allocation->line;
	struct variable_names names = {0};
	if (is_for_its_variable(allocation))
		names = variables_on(search, line);
	int index = names.count > 1 ? place_on_line(search, allocation, names.count) : 0;
	char *name = names.count ? xstrdup(names.items[index < 0 ? 0 : index])
				 : xasprintf("%s:%d", basename(line->file), line->line);
	for (int i = 1; index < 0 && i < names.count; i++) {
		char *longer = xasprintf("%s, %s", name, names.items[i]);
		free(name);
		name = longer;
	}
	variable_names_release(&names);
	return name;
}

// Without lines, the best that can be said is which function asked for the memory.
static const struct frame *asking_frame(const struct stack *stack)
{
	for (size_t depth = stack->count; depth-- > 0;)
		if (!is_allocator(stack->items[depth]))
			return stack->items[depth];
	return NULL;
}

static void name_site(struct allocation_search *search, const struct allocation *allocation)
{
	const struct frame *line = allocation->line, *frame = line ?: asking_frame(&allocation->stack);
	struct array_site *site = allocation->site;
	if (!frame)
		return;
	char *function = name_without_parameters(frame->routine->name);
	const char *place =
		function[0] == '[' && frame->owner ? basename(frame->owner->module.path) : function;
	char *name = line ? name_on_line(search, allocation) : xasprintf("[allocated in %s]", place);
	site->name = (struct array_name){intern_text(name), line ? intern_text(line->file) : NULL,
					 line ? line->line : -1};
	site->function = intern_text(frame->routine->name);
	site->kind = ARRAY_ALLOCATED;
	free(name);
	free(function);
}

static int earliest_first(const void *left, const void *right)
{
	const struct allocation *a = left, *b = right;
	return (a->site->first_serial > b->site->first_serial) -
	       (a->site->first_serial < b->site->first_serial);
}

void allocation_lines_find(struct array_site *const sites[], size_t count, struct frames *frames)
{
	struct allocation *items = xcalloc(count, sizeof(*items));
	struct allocation_search search = {.items = items, .end = items + count, .frames = frames};
	for (size_t i = 0; i < count; i++) {
		items[i].site = sites[i];
		stack_resolve(&items[i].stack, frames, sites[i]->key.which,
			      (struct code_address){NO_FUNCTION, 0});
		move_to(&items[i], stack_own_line(&items[i].stack));
	}
	qsort(items, count, sizeof(*items), earliest_first);
	for (int depth = 0; depth < DEEPEST_WRAPPING && pass_wrappers(&search); depth++)
		continue;
	for (size_t i = 0; i < count; i++)
		name_site(&search, &items[i]);
	for (size_t i = 0; i < count; i++)
		free(items[i].stack.items);
	source_texts_release(&search.texts);
	free(items);
}

#include "records/frames.h"

#include <stdlib.h>
#include <string.h>

#include "util/key_index.h"
#include "util/util.h"

// Script lines are filed under NO_FUNCTION.
struct known_place {
	uint64_t function, address;
	struct frame_list list;
};

// `home` tells routines of one name apart. Takes over `name`.
static struct routine *routine_named(struct frames *frames, char *name, const char *home)
{
	char *key = xasprintf("%s\n%s", name, home);
	size_t place = key_index(&frames->routine_places, key, frames->routine_count);
	free(key);
	if (place < frames->routine_count) {
		free(name);
		return frames->routines[place];
	}
	struct routine *routine = xcalloc(1, sizeof(*routine));
	*routine = (struct routine){.name = name, .line = -1, .number = place};
	frames->routines = xgrow(frames->routines, frames->routine_count++, sizeof(struct routine *));
	return frames->routines[place] = routine;
}

static struct routine *routine_in_module(struct frames *frames, char *name, const struct module *module)
{
	struct routine *routine = routine_named(frames, name, module->path);
	routine->module = module->path[0] == '/' ? module->path : NULL;
	return routine;
}

static void define_routine(struct routine *routine, const char *file, int line)
{
	if (routine->file || !file)
		return;
	routine->file = xstrdup(file);
	routine->line = line;
}

static bool is_outlined(const struct symbol *symbol)
{
	static const char *const marks[] = {"._omp_fn.", ".omp_outlined", ".omp_par", ".omp_task_entry",
					    "._loopfn."};
	for (size_t i = 0; symbol && i < ARRAY_LENGTH(marks); i++)
		if (strstr(symbol->name, marks[i]))
			return true;
	return false;
}

static void set_line(struct frames *frames, struct frame *frame, const char *file, int line)
{
	frame->file = text_copy(file);
	frame->line = line;
	frame->is_own = file && line > 0 &&
			own_code_has_file(&frames->own, file, frame->owner ? frame->owner->module.path : NULL,
					  frame->owner && frame->owner->is_program);
}

static bool is_worth_reading(struct frames *frames, uint32_t number)
{
	const struct code_function *function = &frames->code->functions[number];
	return code_function_symbol(function) && !(frames->is_minor && frames->is_minor[number]) &&
	       own_code_may_be_in(&frames->own, function->owner->module.path);
}

static struct frame_list describe_function(struct frames *frames, uint32_t number)
{
	const struct code_function *function = &frames->code->functions[number];
	const struct symbol *symbol = code_function_symbol(function);
	struct module *module = &function->owner->module;
	struct routine *routine = routine_in_module(frames, module_function_name(module, symbol), module);
	routine->other_names = routine->other_names ?: module_other_names(module, symbol);
	routine->is_nameless = !symbol || !symbol->name[0];
	routine->is_programs_own |= code_is_programs_own(function->owner, symbol);

	struct frame *frame = xcalloc(1, sizeof(*frame));
	*frame = (struct frame){routine, function->owner, .line = -1, .is_outlined = is_outlined(symbol)};
	if (is_worth_reading(frames, number)) {
		struct source_place place = module_function_place(module, symbol, true);
		if (!frame->is_outlined)
			define_routine(routine, place.file, place.line);
		set_line(frames, frame, place.file, place.line);
		free(place.file);
	}
	return (struct frame_list){frame, 1};
}

// NOLINTNEXTLINE(misc-no-recursion): it asks for ANY_ADDRESS, which does not come here
static struct frame_list describe_address(struct frames *frames, struct code_address place)
{
	struct frame general =
		frames_at(frames, (struct code_address){place.function, ANY_ADDRESS})->items[0];
	struct module *module = &frames->code->functions[place.function].owner->module;
	struct source *source = is_worth_reading(frames, place.function) ? module_source(module, true) : NULL;
	struct source_call calls[MOST_SOURCE_CALLS];
	int count = source ? source_of_calls(source, place.address, calls) : 0;
	struct frame_list list = {xcalloc(count + 1, sizeof(struct frame)), count ?: 1};
	list.items[0] = general;
	if (!count)
		list.items[0].file = text_copy(general.file);
	for (int i = 0; i < count; i++) {
		struct frame *frame = &list.items[i];
		*frame = general;
		// Clang inlines the body of a parallel region into a wrapper, and names neither.
		char *name = calls[i].definition.function;
		frame->is_inlined = i > 0;
		if (name && name[0] != '.') {
			frame->routine = routine_in_module(frames, name, module);
			define_routine(frame->routine, calls[i].definition.file, calls[i].definition.line);
		} else {
			free(name);
		}
		set_line(frames, frame, calls[i].place.file, calls[i].place.line);
		free(calls[i].definition.file);
		free(calls[i].place.file);
	}
	return list;
}

static struct frame_list describe_script_line(struct frames *frames, uint32_t index)
{
	const struct script_line *line = &frames->paths->script_lines[index];
	struct frame *frame = xcalloc(1, sizeof(*frame));
	frame->routine = routine_named(frames, xstrdup(line->function), line->file);
	frame->routine->is_python = true;
	// A method answers to its name without its class too.
	char *dot = strrchr(line->function, '.');
	if (dot && !frame->routine->other_names)
		frame->routine->other_names = texts_copy((char *[]){dot + 1, NULL});
	define_routine(frame->routine, line->file, line->function_line);
	set_line(frames, frame, line->file, line->line);
	return (struct frame_list){frame, 1};
}

// NOLINTNEXTLINE(misc-no-recursion)
const struct frame_list *frames_at(struct frames *frames, struct code_address place)
{
	struct known_place wanted = {.function = place.function, .address = place.address};
	struct known_place *found =
		hash_index_find(&frames->index, &wanted, offsetof(struct known_place, list));
	if (found)
		return &found->list;
	if (place.function == NO_FUNCTION)
		wanted.list = describe_script_line(frames, place.address);
	else if (place.address == ANY_ADDRESS)
		wanted.list = describe_function(frames, place.function);
	else
		wanted.list = describe_address(frames, place);
	struct known_place *known = xcalloc(1, sizeof(*known));
	*known = wanted;
	hash_index_add(&frames->index, known, offsetof(struct known_place, list));
	return &known->list;
}

const struct frame_list *frames_of_step(struct frames *frames, const struct path *path)
{
	if (!frames->by_path)
		frames->by_path = xcalloc(frames->paths->count, sizeof(struct frame_list *));
	const struct frame_list **known = &frames->by_path[path - frames->paths->items];
	if (!*known)
		*known = frames_at(frames, path->step == PATH_CALL
						   ? path->call
						   : (struct code_address){NO_FUNCTION, path->other});
	return *known;
}

static void free_place(void *item)
{
	struct known_place *known = item;
	for (size_t i = 0; i < known->list.count; i++)
		free(known->list.items[i].file);
	free(known->list.items);
	free(known);
}

void frames_release(struct frames *frames)
{
	hash_index_release(&frames->tail_calls, free);
	hash_index_release(&frames->index, free_place);
	for (size_t i = 0; i < frames->routine_count; i++) {
		free(frames->routines[i]->name);
		texts_free(frames->routines[i]->other_names);
		free(frames->routines[i]->file);
		free(frames->routines[i]);
	}
	free(frames->routines);
	free(frames->by_path);
	json_decref(frames->routine_places);
	own_code_release(&frames->own);
}

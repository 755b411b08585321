#include "records/lines.h"

#include <stdlib.h>
#include <string.h>

#include "model/authorship.h"
#include "model/parts.h"
#include "records/functions.h"
#include "util/key_index.h"
#include "util/util.h"

enum { MOST_LINES = 500 };

// A function in which some of a line's work was done.
struct line_kernel {
	const struct routine *routine; // NULL for the code of the line itself
	double seconds, instructions;
	bool is_importing;
};

struct own_line {
	const struct frame *frame;
	struct sampled_group group;
	struct line_kernel latest, busiest;
};

static struct own_line *line_at(struct lines *lines, const struct frame *frame)
{
	char *key = xasprintf("%d %s", frame->line, frame->file);
	size_t place = key_index(&lines->places, key, lines->count);
	free(key);
	if (place == lines->count) {
		lines->items = xgrow(lines->items, lines->count++, sizeof(struct own_line *));
		lines->items[place] = xcalloc(1, sizeof(struct own_line));
		lines->items[place]->frame = frame;
	}
	return lines->items[place];
}

// The function whose code ran. Where that is the line's own, it is the library's function that was inlined
// there.
static const struct routine *kernel_beneath(const struct stack *stack, const struct frame *line)
{
	size_t index = stack->count - 1;
	if (stack->items[index] == line)
		return NULL;
	while (index > 0 && stack->items[index]->is_inlined && stack->items[index - 1] != line)
		index--;
	// A stripped library's function is better known by the name of the one that calls it.
	size_t named = index;
	while (named > 0 && stack->items[named]->routine->is_nameless &&
	       stack->items[named - 1]->owner == stack->items[index]->owner)
		named--;
	return stack->items[stack->items[named]->routine->is_nameless ? index : named]->routine;
}

// Python's `import` statement calls straight into this file.
static bool is_importing(const struct stack *stack, const struct frame *line)
{
	size_t next = stack->count;
	while (stack->items[next - 1] != line)
		next--;
	const char *file = next < stack->count ? stack->items[next]->file : NULL;
	return file && strcmp(file, "<frozen importlib._bootstrap>") == 0;
}

static bool is_busier(struct line_kernel kernel, struct line_kernel other)
{
	return kernel.seconds != other.seconds ? kernel.seconds > other.seconds
					       : kernel.instructions > other.instructions;
}

void lines_add(struct lines *lines, const struct sampled_row *sampled, const struct stack *stack)
{
	const struct frame *frame = stack_own_line(stack);
	if (!frame)
		return;
	struct own_line *line = line_at(lines, frame);
	const struct routine *routine = kernel_beneath(stack, frame);
	if (line->group.function != sampled->row->key.function)
		line->latest = (struct line_kernel){0};
	line->latest.routine = routine;
	line->latest.is_importing |= is_importing(stack, frame);
	line->latest.seconds += sampled->row->native.wall_seconds;
	for (int version = 0; version < VERSION_COUNT; version++)
		line->latest.instructions += sampled->row->versions[version].instructions;
	if (is_busier(line->latest, line->busiest)) {
		line->busiest = line->latest;
		line->frame = frame; // several functions may have code on one line
	}
	sampled_group_add(&line->group, sampled);
}

void lines_describe(struct measurement *measurement, const struct lines *lines, const struct run_facts *facts)
{
	struct parts *parts = &measurement->lines;
	for (size_t i = 0; i < lines->count; i++) {
		const struct own_line *line = lines->items[i];
		struct counts counts = sampled_group_estimate(&line->group, facts);
		if (!function_has_weight(&counts, &measurement->total))
			continue;
		const struct routine *kernel = line->busiest.routine;
		struct part *part = parts_add(parts, line->frame->routine->name);
		part->file = xstrdup(line->frame->file);
		part->line = line->frame->line;
		part->is_python = line->frame->routine->is_python;
		part->kernel =
			kernel ? xstrdup(line->busiest.is_importing ? IMPORT_KERNEL : kernel->name) : NULL;
		part->kernel_module = kernel ? text_copy(kernel->module) : NULL;
		part->point.counts = counts;
	}
	parts_sort(parts);
	while (parts->count > MOST_LINES)
		part_release(&parts->items[--parts->count]);
}

void lines_release(struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		free(lines->items[i]);
	free(lines->items);
	json_decref(lines->places);
	*lines = (struct lines){0};
}

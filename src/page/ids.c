// Which parts have rows, and the ids that link them.
#include <string.h>

#include "page/section.h"

struct part_id id_of_mark(const struct section *section, enum mark_kind kind, size_t index)
{
	struct part_id id;
	snprintf(id.text, sizeof(id.text), "%s", mark_id(section->index, kind, index).text);
	return id;
}

struct part_id id_of_row(const struct section *section, char kind, size_t index)
{
	struct part_id id;
	snprintf(id.text, sizeof(id.text), "%zu%c%zu", section->index, kind, index);
	return id;
}

double share_of_time(const struct section *section, const struct point *point)
{
	return point->counts.seconds.value / section->result->total.counts.seconds.value;
}

bool is_worth_a_row(const struct section *section, const struct part *part)
{
	return share_of_time(section, &part->point) >= LEAST_ROW_SHARE;
}

struct part_id id_of_function(const struct section *section, const char *name)
{
	const struct parts *functions = &section->result->functions;
	for (size_t i = 0; name && i < functions->count && i < MOST_ROWS; i++)
		if (strcmp(functions->items[i].name, name) == 0)
			return id_of_mark(section, MARK_FUNCTION, i);
	return (struct part_id){""};
}

struct part_id id_of_loop(const struct section *section, const struct part *function, const struct part *loop)
{
	size_t function_index = function - section->result->functions.items,
	       loop_index = loop - function->loops.items;
	if (function_index >= MOST_ROWS || loop_index >= MOST_ROWS || !is_worth_a_row(section, loop))
		return (struct part_id){""};
	return id_of_row(section, 'o', function_index * MOST_ROWS + loop_index);
}

struct part_id id_of_line(const struct section *section, const char *file, int line)
{
	const struct parts *lines = &section->result->lines;
	for (size_t i = 0; file && i < lines->count && i < MOST_ROWS; i++) {
		const struct part *own = &lines->items[i];
		if (own->line == line && own->file && strcmp(own->file, file) == 0 &&
		    is_worth_a_row(section, own))
			return id_of_mark(section, MARK_LINE, i);
	}
	return (struct part_id){""};
}

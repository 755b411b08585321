// Which parts have rows, and the ids that link them.
#include <string.h>

#include "page/section.h"

bool has_row(struct table_row row)
{
	bool may_be_small = row.kind == ROW_FUNCTION || row.kind == ROW_REGION || row.kind == ROW_NODE;
	bool function_has_row = !row.function || row.function - row.result->functions.items < MOST_ROWS;
	return row.index < MOST_ROWS && function_has_row && (may_be_small || row.share >= LEAST_ROW_SHARE);
}

struct row_id id_of_row(const struct section *section, enum row_kind kind, size_t index)
{
	return row_id(section->index, row_at(section->result, kind, index));
}

struct row_id id_of_function(const struct section *section, const char *name)
{
	const struct parts *functions = &section->result->functions;
	for (size_t i = 0; name && i < functions->count && i < MOST_ROWS; i++)
		if (strcmp(functions->items[i].name, name) == 0)
			return id_of_row(section, ROW_FUNCTION, i);
	return (struct row_id){""};
}

struct row_id id_of_loop(const struct section *section, struct table_row loop)
{
	return has_row(loop) ? row_id(section->index, loop) : (struct row_id){""};
}

struct row_id id_of_line(const struct section *section, const char *file, int line)
{
	const struct parts *lines = &section->result->lines;
	for (size_t i = 0; file && i < lines->count && i < MOST_ROWS; i++) {
		const struct part *own = &lines->items[i];
		if (own->line == line && own->file && strcmp(own->file, file) == 0 &&
		    has_row(row_at(section->result, ROW_LINE, i)))
			return id_of_row(section, ROW_LINE, i);
	}
	return (struct row_id){""};
}

// What the rows of all tables have in common.
#include <string.h>

#include "page/section.h"
#include "report/escape.h"
#include "util/util.h"

void start_table(FILE *out, const char *class, bool is_sortable, const char *const headings[])
{
	fprintf(out, "<table class=\"%s\"><thead><tr>", class);
	for (; *headings; headings++)
		fprintf(out, is_sortable ? "<th><button>%s</button></th>" : "<th>%s</th>", *headings);
	fputs("</tr></thead>\n", out);
}

void start_row(const struct section *section, const struct table_row *row, const struct row_markup *markup)
{
	FILE *out = section->out;
	const char *colour = row->kind == ROW_ARRAY ? bound_class(BOUND_MEMORY) : "";
	fprintf(out, "<tbody class=\"%s %s\" data-part=\"%s\"", row_kind_names[row->kind],
		row->point ? bound_class(row->point->bound) : colour, row_id(section->index, *row).text);
	if (markup->links && *markup->links)
		fprintf(out, " data-links=\"%s\"", markup->links);
	if (markup->depth > 0)
		fprintf(out, " data-depth=\"%d\" style=\"--depth:%d\"", markup->depth, markup->depth);
	if (row->point)
		put_ceiling_data(section, row->point);
	fputs("><tr><th scope=\"row\">", out);
	if (markup->has_children)
		fputs("<button class=\"fold\" aria-label=\"Callees\" aria-expanded=\"true\"></button>", out);
	fputs("<button class=\"name\">", out);
	put_name(out, markup->name);
	fputs("</button>", out);
	if (markup->remark) {
		fputs("<small>", out);
		put_name(out, markup->remark);
		fputs("</small>", out);
	}
	fputs("</th>", out);
}

void start_details(FILE *out, const struct table_row *row, const struct row_markup *markup)
{
	fputs("</tr>", out);
	if (markup->source && (markup->source->text || markup->source->why_missing)) {
		fputs("<tr class=\"source\"><td>", out);
		put_element(out, "code", markup->source->text);
		put_element(out, "small", markup->source->why_missing);
		fputs("</td></tr>", out);
	}
	fputs("<tr class=\"details\"><td>", out);
	if (markup->full_name && strcmp(markup->full_name, markup->name) != 0)
		put_element(out, "p class=\"full\"", markup->full_name);
	if (row->file && row->line > 0)
		put_element_once(out, "p class=\"path\"", xasprintf("%s:%d", row->file, row->line));
	else
		put_element(out, "p class=\"path\"", row->file ?: row->module);
}

void end_row(FILE *out)
{
	fputs("</td></tr></tbody>\n", out);
}

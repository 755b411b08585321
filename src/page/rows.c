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

void start_row(FILE *out, const struct row *row, const struct section *section, const struct point *point)
{
	fprintf(out, "<tbody class=\"%s %s\" data-part=\"%s\"", row->class,
		point ? bound_class(point->bound) : "", row->id.text);
	if (row->links && *row->links)
		fprintf(out, " data-links=\"%s\"", row->links);
	if (row->depth > 0)
		fprintf(out, " data-depth=\"%d\" style=\"--depth:%d\"", row->depth, row->depth);
	if (point)
		put_ceiling_data(section, point);
	fputs("><tr><th scope=\"row\">", out);
	if (row->has_children)
		fputs("<button class=\"fold\" aria-label=\"Callees\" aria-expanded=\"true\"></button>", out);
	fputs("<button class=\"name\">", out);
	put_name(out, row->name);
	fputs("</button>", out);
	if (row->remark) {
		fputs("<small>", out);
		put_name(out, row->remark);
		fputs("</small>", out);
	}
	fputs("</th>", out);
}

void start_details(FILE *out, const struct row *row)
{
	fputs("</tr>", out);
	if (row->source && (row->source->text || row->source->excuse)) {
		fputs("<tr class=\"source\"><td>", out);
		put_element(out, "code", row->source->text);
		put_element(out, "small", row->source->excuse);
		fputs("</td></tr>", out);
	}
	fputs("<tr class=\"details\"><td>", out);
	if (row->full_name && strcmp(row->full_name, row->name) != 0)
		put_element(out, "p class=\"full\"", row->full_name);
	if (row->path)
		put_element_once(out, "p class=\"path\"",
				 row->line > 0 ? xasprintf("%s:%d", row->path, row->line)
					       : xstrdup(row->path));
}

void end_row(FILE *out)
{
	fputs("</td></tr></tbody>\n", out);
}

struct figure figure_bytes(double bytes)
{
	return figure_with_unit(bytes, "B");
}

struct figure figure_in_table(double value)
{
	if (value > 1e4)
		return (struct figure){">10000"};
	return value > 0 && value < 0.001 ? (struct figure){"<0.001"} : figure(value);
}

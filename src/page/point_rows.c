// The table of parts that have a point: functions, loops, lines, regions and nodes.
#include <math.h>

#include "page/section.h"
#include "report/escape.h"
#include "words/units.h"

// The script puts in the name of the level that is chosen.
#define LEVEL_NAME "<span class=\"level-name\">DRAM</span>"

void start_point_table(const struct section *section, const char *heading)
{
	struct units units = units_of_point(&section->result->total);
	start_table(section->out, "points", true,
		    (const char *const[]){heading, "Time", units.rate, units.intensity, LEVEL_NAME " GB/s",
					  LEVEL_NAME " bytes", "Limit", NULL});
}

// One cell serves all levels, so that a sort by its column holds when the level changes.
static void put_level_cell(FILE *out, const char *class, const struct table_row *row,
			   struct cell (*cell_at)(const struct table_row *, enum level))
{
	fprintf(out, "<td class=\"%s\" data-levels='[", class);
	for (enum level level = 0; level <= LEVEL_DRAM; level++) {
		struct cell cell = cell_at(row, level);
		fputs(level > 0 ? ",[" : "[", out);
		put_number(out, cell.value);
		fprintf(out, ",\"%s\"]", cell.text.text);
	}
	fputs("]'>", out);
	put_xml(out, cell_at(row, LEVEL_DRAM).text.text);
	fputs("</td>", out);
}

void put_limit_cell(FILE *out, const struct table_row *row)
{
	struct figure cause = row_cause(row), bound = row_bound_in_full(row);
	fputs("<td class=\"limit\">", out);
	put_element(out, "b", cause.text[0] ? cause.text : bound.text);
	if (cause.text[0]) {
		fputc(' ', out);
		put_element(out, "small", bound.text);
	}
	fputs("</td>", out);
}

void put_point_row(const struct section *section, struct table_row row, struct row_markup markup)
{
	FILE *out = section->out;
	start_row(section, &row, &markup);
	put_share_cell(out, row.share);
	put_cell(out, cell_rate_with_unit(&row));
	put_level_cell(out, "intensity", &row, cell_intensity);
	put_level_cell(out, "bandwidth", &row, cell_bandwidth);
	put_level_cell(out, "bytes", &row, cell_bytes);
	put_limit_cell(out, &row);
	start_details(out, &row, &markup);
	put_causes(section, &row);
	end_row(out);
}

// The table of parts that have a point: functions, loops, lines, regions and nodes.
#include <math.h>

#include "page/section.h"
#include "report/chart.h"
#include "report/escape.h"
#include "words/cause_text.h"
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

typedef struct figure level_figure(const struct entry *entry, enum level level, double *value);

static struct figure intensity_at(const struct entry *entry, enum level level, double *value)
{
	struct figure text = entry_intensity(entry, level, value);
	return *value > 1e4 || *value < 0.001 ? figure_in_table(*value) : text;
}

static struct figure bandwidth_at(const struct entry *entry, enum level level, double *value)
{
	*value = entry->point->resources[level].rate;
	return figure_if_known(figure_in_table, *value);
}

static struct figure bytes_at(const struct entry *entry, enum level level, double *value)
{
	*value = counts_bytes(&entry->point->counts, level);
	return figure_if_known(figure_bytes, round(*value));
}

// One cell serves all levels, so that a sort by its column holds when the level changes.
static void put_level_cell(FILE *out, const char *class, const struct entry *entry, level_figure *figure_at)
{
	struct figure text;
	fprintf(out, "<td class=\"%s\" data-levels='[", class);
	for (enum level level = 0; level <= LEVEL_DRAM; level++) {
		double value;
		text = figure_at(entry, level, &value);
		fputs(level > 0 ? ",[" : "[", out);
		put_number(out, value);
		fprintf(out, ",\"%s\"]", text.text);
	}
	fputs("]'>", out);
	put_xml(out, text.text);
	fputs("</td>", out);
}

static void put_rate_cell(FILE *out, const struct entry *entry)
{
	double rate;
	struct figure text = entry_rate(entry, &rate);
	put_cell(out, rate, rate < 0.001 ? figure_in_table(rate) : text);
}

void put_limit_cell(FILE *out, const struct point *point)
{
	struct figure cause = first_cause_title(point), bound = entry_bound(&(struct entry){.point = point});
	fputs("<td class=\"limit\">", out);
	put_element(out, "b", cause.text[0] ? cause.text : bound.text);
	if (cause.text[0]) {
		fputc(' ', out);
		put_element(out, "small", bound.text);
	}
	fputs("</td>", out);
}

void put_point_row(const struct section *section, const struct row *row, const struct point *point)
{
	FILE *out = section->out;
	struct entry entry = {.point = point, .whole = &section->result->total};
	start_row(out, row, section, point);
	put_share_cell(out, share_of_time(section, point));
	put_rate_cell(out, &entry);
	put_level_cell(out, "intensity", &entry, intensity_at);
	put_level_cell(out, "bandwidth", &entry, bandwidth_at);
	put_level_cell(out, "bytes", &entry, bytes_at);
	put_limit_cell(out, point);
	start_details(out, row);
	put_causes(section, point);
	end_row(out);
}

#include "report/text_rows.h"

#include <math.h>
#include <string.h>

#include "model/joint.h"
#include "report/cells.h"
#include "report/paragraph.h"
#include "util/util.h"
#include "words/cause_text.h"
#include "words/columns.h"
#include "words/figure.h"
#include "words/units.h"

enum { NUMBER_COLUMNS = 25, INTENSITY_COLUMNS = 10, BOUND_COLUMNS = 7, LIMITER_COLUMNS = 18, INDENT = 2 };

// Where the column of rates ends.
enum { RATE_END = 16 };

struct text_cells {
	struct figure time, rate, gb_per_s, intensity, verdict;
};

static const char *or_dash(const char *text)
{
	return text[0] ? text : "-";
}

// Without causes, the limiter is the bound, and one column names both.
static bool shows_causes(const struct text_table *table)
{
	return table->result->total.counts.causes.modelled_work > 0;
}

static int verdict_columns(const struct text_table *table)
{
	return shows_causes(table) ? BOUND_COLUMNS + 1 + CAUSE_TITLE_COLUMNS : LIMITER_COLUMNS;
}

static int figure_columns(const struct text_table *table)
{
	return NUMBER_COLUMNS + (table->has_intensity ? INTENSITY_COLUMNS : 0) + verdict_columns(table) + 1;
}

int table_name_columns(const struct text_table *table)
{
	return LINE_COLUMNS - figure_columns(table);
}

static struct figure limiter_of(const struct point *point)
{
	if (point->bound == BOUND_UNKNOWN)
		return (struct figure){"-"};
	if (point->bound == BOUND_NEITHER)
		return (struct figure){"far below roofs"};
	return figure_printf("%s%s %s", point_is_in_doubt(point) ? "maybe " : "",
			     resource_is_arithmetic(point->limiter) ? "compute"
								    : level_titles[point->limiter],
			     figure_percent(point->fraction_of_roof).text);
}

static struct figure bound_and_cause(const char *bound, const char *cause)
{
	return figure_printf("%-*s %.*s", BOUND_COLUMNS, or_dash(bound), CAUSE_TITLE_COLUMNS, or_dash(cause));
}

static struct figure verdict_of(const struct text_table *table, const struct table_row *row)
{
	if (!shows_causes(table))
		return limiter_of(row->point);
	const char *bound = row_bound(row);
	if (bound[0] && point_is_in_doubt(row->point))
		bound = "unclear";
	return bound_and_cause(strcmp(bound, "neither") == 0 ? "" : bound, row_cause(row).text);
}

// Leaves the line open after the name.
static void print_cells(const struct text_table *table, const struct text_cells *cells, const char *name)
{
	fprintf(table->out, "  %5s %8s %6s", or_dash(cells->time.text), or_dash(cells->rate.text),
		or_dash(cells->gb_per_s.text));
	if (table->has_intensity)
		fprintf(table->out, "%*s", INTENSITY_COLUMNS, or_dash(cells->intensity.text));
	fprintf(table->out, "  %-*s%s", name[0] ? verdict_columns(table) + 1 : 0, cells->verdict.text, name);
}

void table_print_heading(const struct text_table *table, const char *title)
{
	struct units units = units_of_point(&table->result->total);
	struct text_cells cells = {{"Time"},
				   figure_printf("%s", units.rate),
				   {"GB/s"},
				   figure_printf("%s", units.intensity),
				   {"Bound"}};
	if (shows_causes(table))
		cells.verdict = bound_and_cause("Bound", "Cause");
	fputc('\n', table->out);
	print_cells(table, &cells, title);
	fputc('\n', table->out);
}

// A long text starts further left, under the figures.
static int indent_of(const struct text_table *table, const char *text)
{
	return (int)fmax(INDENT, fmin(figure_columns(table), LINE_COLUMNS - text_columns(text)));
}

// `column` is where the open line has got to.
static void print_from(const struct text_table *table, int column, const char *text)
{
	for (int indent = indent_of(table, text); *text; column = 0) {
		int length = (int)fitting_length(text, LINE_COLUMNS - indent);
		fprintf(table->out, "%*s%.*s\n", indent - column, "", length, text);
		text += length;
	}
}

void table_print_below(const struct text_table *table, const char *text)
{
	print_from(table, 0, text);
}

// A row's own unit stands right under its rate, and shares that line with the first text if there is room.
static void print_continuation(const struct text_table *table, const char *unit, const char *const texts[],
			       size_t count)
{
	int column = unit ? fprintf(table->out, "%*s", RATE_END, unit) : 0;
	for (size_t i = 0; i < count; i++) {
		if (!texts[i])
			continue;
		if (column > 0 && indent_of(table, texts[i]) < column + INDENT) {
			fputc('\n', table->out);
			column = 0;
		}
		print_from(table, column, texts[i]);
		column = 0;
	}
	if (column > 0)
		fputc('\n', table->out);
}

void table_print_row(const struct text_table *table, const struct table_row *row, const char *name,
		     const char *remark, const char *footnote)
{
	struct text_cells cells = {cell_of(figure_percent, row->share).text, cell_rate(row).text,
				   cell_bandwidth(row, LEVEL_DRAM).text, cell_intensity(row, LEVEL_DRAM).text,
				   verdict_of(table, row)};
	int room = table_name_columns(table) - text_columns(name);
	bool remark_fits = remark && 2 + text_columns(remark) <= room;
	print_cells(table, &cells, room >= 0 ? name : "");
	fprintf(table->out, "%s%s\n", remark_fits ? "  " : "", remark_fits ? remark : "");
	const char *const below[] = {room >= 0 ? NULL : name, remark_fits ? NULL : remark, footnote};
	print_continuation(table, row_own_unit(row), below, ARRAY_LENGTH(below));
}

// Unlike fmax(), it keeps what is unknown.
static double excess(double whole, double part)
{
	return whole < part ? 0 : whole - part;
}

void table_print_rest(const struct text_table *table, const struct table_row *rows, size_t count)
{
	static const double least_share = 0.005, giga = 1e9;
	const struct point *whole = table->whole, *total = &table->result->total;
	enum arithmetic_kind kind = arithmetic_of(&total->counts);
	double shown = 0, amount = position_on(whole, kind).amount.value;
	struct counts of_parts = whole == total ? joint_total_of_parts(table->result) : whole->counts;
	double bytes = of_parts.dram_bytes.value;
	for (const struct table_row *row = rows; row < rows + count; row++) {
		shown += row->point->counts.seconds.value;
		amount = excess(amount, position_on(row->point, kind).amount.value);
		bytes = excess(bytes, row->point->counts.dram_bytes.value);
	}
	double seconds = whole->counts.seconds.value - shown;
	if (!(seconds >= least_share * whole->counts.seconds.value))
		return;
	double intensity = kind == ARITHMETIC_NONE || bytes == 0 ? NAN : amount / bytes;
	struct text_cells cells = {cell_of(figure_percent, seconds / total->counts.seconds.value).text,
				   cell_of(figure_in_table, amount / seconds / giga).text,
				   cell_of(figure_bandwidth, bytes / seconds / giga).text,
				   figure_intensity(intensity, false, false),
				   {""}};
	bool is_idle = whole == total &&
		       result_idle_share(table->result) * whole->counts.seconds.value > seconds / 2;
	print_cells(table, &cells, is_idle ? "the rest, mostly idle" : "the rest");
	fputc('\n', table->out);
}

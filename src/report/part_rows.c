#include "report/part_rows.h"

#include <math.h>
#include <string.h>

#include "model/findings.h"
#include "report/paragraph.h"
#include "words/cause_text.h"
#include "words/columns.h"
#include "words/figure.h"
#include "words/part_names.h"
#include "words/units.h"

enum { NUMBER_COLUMNS = 25, INTENSITY_COLUMNS = 10, BOUND_COLUMNS = 7, LIMITER_COLUMNS = 18, INDENT = 2 };

struct cells {
	struct figure time, rate, gb_per_s, intensity, verdict;
};

static const struct figure unknown = {"-"};

// Integer code does a stray flop or two, and code that stays in cache has a stray miss.
static struct figure rough(double value)
{
	if (!isfinite(value))
		return unknown;
	return value > 0 && value < 0.001 ? (struct figure){"<0.001"} : figure(value);
}

static struct figure rough_bandwidth(double gb_per_s)
{
	return gb_per_s > 0 && gb_per_s < 0.1 ? (struct figure){"<0.1"} : rough(gb_per_s);
}

static struct figure intensity_of(struct position position)
{
	// Beyond this the bytes are few and uncertain, and the exact figure tells nothing.
	static const double highest = 1e4;
	if (position.intensity > highest && !position.at_most)
		return (struct figure){">10000"};
	const char *sign = position.at_most ? "<" : "";
	if (position.at_least)
		sign = ">";
	struct figure text;
	snprintf(text.text, sizeof(text.text), "%s%.20s", position.intensity >= 0.001 ? sign : "",
		 rough(position.intensity).text);
	return text;
}

// Without causes, the limiter is the bound, and one column names both.
static bool shows_causes(const struct part_table *table)
{
	return table->result->total.counts.causes.modelled_work > 0;
}

static int verdict_columns(const struct part_table *table)
{
	return shows_causes(table) ? BOUND_COLUMNS + 1 + CAUSE_TITLE_COLUMNS : LIMITER_COLUMNS;
}

static int figure_columns(const struct part_table *table)
{
	return NUMBER_COLUMNS + (table->has_intensity ? INTENSITY_COLUMNS : 0) + verdict_columns(table) + 1;
}

int table_name_columns(const struct part_table *table)
{
	return LINE_COLUMNS - figure_columns(table);
}

static struct figure limiter_of(const struct point *point)
{
	static const char *const limiters[RESOURCE_COUNT] = {"L1", "L2", "L3", "DRAM", "compute", "compute"};
	if (point->bound == BOUND_UNKNOWN)
		return unknown;
	if (point->bound == BOUND_NEITHER)
		return (struct figure){"far below roofs"};
	struct figure text;
	snprintf(text.text, sizeof(text.text), "%s%s %.12s", point_is_in_doubt(point) ? "maybe " : "",
		 limiters[point->limiter], figure_percent(point->fraction_of_roof).text);
	return text;
}

static struct figure bound_and_cause(const char *bound, const char *cause)
{
	struct figure text;
	snprintf(text.text, sizeof(text.text), "%-*.*s %.*s", BOUND_COLUMNS, BOUND_COLUMNS, bound,
		 CAUSE_TITLE_COLUMNS, cause[0] ? cause : "-");
	return text;
}

static const char *bound_of(const struct point *point)
{
	if (point->bound == BOUND_UNKNOWN)
		return "-";
	if (point_is_in_doubt(point))
		return "unclear";
	if (point->bound != BOUND_NEITHER)
		return point_bound_names[point->bound];
	enum cause cause = leading_cause(point);
	return cause == CAUSE_PAGE_FAULTS || cause == CAUSE_SYSTEM_CALLS ? "kernel" : "-";
}

static struct figure cause_of(const struct point *point)
{
	// The causes of code that is mostly in the kernel are measured, whatever the model says.
	if (point->bound != BOUND_NEITHER && model_overshoots(point))
		return unknown;
	if (has_level_limits(point))
		return (struct figure){"several"};
	enum cause cause = leading_cause(point);
	return cause == CAUSE_COUNT ? first_cause_title(point)
				    : cause_title(cause, point->counts.causes.evidence[cause]);
}

// Leaves the line open after the name.
static void print_cells(const struct part_table *table, const struct cells *cells, const char *name)
{
	fprintf(table->out, "  %5s %8s %6s", cells->time.text, cells->rate.text, cells->gb_per_s.text);
	if (table->has_intensity)
		fprintf(table->out, "%*s", INTENSITY_COLUMNS, cells->intensity.text);
	fprintf(table->out, "  %-*s%s", name[0] ? verdict_columns(table) + 1 : 0, cells->verdict.text, name);
}

void table_print_heading(const struct part_table *table, const char *title)
{
	struct units units = units_of_point(&table->result->total);
	struct cells cells = {{"Time"}, .gb_per_s = {"GB/s"}, .verdict = {"Bound"}};
	snprintf(cells.rate.text, sizeof(cells.rate.text), "%s", units.rate);
	snprintf(cells.intensity.text, sizeof(cells.intensity.text), "%s", units.intensity);
	if (shows_causes(table))
		cells.verdict = bound_and_cause("Bound", "Cause");
	fputc('\n', table->out);
	print_cells(table, &cells, title);
	fputc('\n', table->out);
}

// A long text starts further left, under the figures.
void table_print_below(const struct part_table *table, const char *text)
{
	int indent = (int)fmax(INDENT, fmin(figure_columns(table), LINE_COLUMNS - text_columns(text)));
	while (*text) {
		int length = (int)fitting_length(text, LINE_COLUMNS - indent);
		fprintf(table->out, "%*s%.*s\n", indent, "", length, text);
		text += length;
	}
}

static struct figure share_of_run(const struct part_table *table, double seconds)
{
	double share = seconds / table->result->total.counts.seconds.value;
	return isfinite(share) ? figure_percent(share) : unknown;
}

void table_print_row(const struct part_table *table, const struct point *point, const char *name,
		     const char *remark)
{
	const struct point *total = &table->result->total;
	// Code that is mostly in the kernel or waiting is not worth units of its own.
	enum arithmetic_kind of_table = arithmetic_of(&total->counts);
	enum arithmetic_kind kind =
		point->bound == BOUND_NEITHER ? of_table : units_kind_in_table(point, total);
	struct position position = position_on(point, kind);
	struct cells cells = {share_of_run(table, point->counts.seconds.value), rough(position.rate),
			      rough_bandwidth(point->resources[RESOURCE_DRAM].rate), intensity_of(position),
			      limiter_of(point)};
	if (shows_causes(table))
		cells.verdict = bound_and_cause(bound_of(point), cause_of(point).text);
	int room = table_name_columns(table) - text_columns(name);
	bool remark_fits = remark && 2 + text_columns(remark) <= room;
	print_cells(table, &cells, room >= 0 ? name : "");
	fprintf(table->out, "%s%s\n", remark_fits ? "  " : "", remark_fits ? remark : "");
	if (room < 0)
		table_print_below(table, name);
	if (remark && !remark_fits)
		table_print_below(table, remark);
	if (kind != of_table)
		fprintf(table->out, "  %14s\n", units_of(kind).rate);
}

// Unlike fmax(), it keeps what is unknown.
static double excess(double whole, double part)
{
	return whole < part ? 0 : whole - part;
}

void table_print_rest(const struct part_table *table, const struct point *whole, const struct counts *shown)
{
	static const double least_share = 0.005, giga = 1e9;
	double seconds = whole->counts.seconds.value - shown->seconds.value;
	if (!(seconds >= least_share * whole->counts.seconds.value))
		return;
	enum arithmetic_kind kind = arithmetic_of(&table->result->total.counts);
	double amount = excess(position_on(whole, kind).amount.value,
			       position_on(&(struct point){.counts = *shown}, kind).amount.value);
	double bytes = excess(whole->counts.dram_bytes.value, shown->dram_bytes.value);
	struct position position = {.intensity =
					    kind == ARITHMETIC_NONE || bytes == 0 ? NAN : amount / bytes};
	struct cells cells = {share_of_run(table, seconds),
			      rough(amount / seconds / giga),
			      rough_bandwidth(bytes / seconds / giga),
			      intensity_of(position),
			      {""}};
	bool is_idle = whole == &table->result->total &&
		       result_idle_share(table->result) * whole->counts.seconds.value > seconds / 2;
	print_cells(table, &cells, is_idle ? "the rest, mostly idle" : "the rest");
	fputc('\n', table->out);
}

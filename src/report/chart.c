// Chooses the dots, the arrows between them, and the axes.
#include "report/chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/authorship.h"
#include "report/cells.h"
#include "util/util.h"
#include "words/append.h"
#include "words/figure.h"
#include "words/part_names.h"
#include "words/units.h"

// More dots would only hide one another.
enum { MOST_FUNCTIONS = 300, MOST_REGIONS = 30 };

enum {
	MOST_MAJOR_FUNCTIONS = 8,
	MOST_MAJOR_REGIONS = 4,
	MOST_OVERLAID_PARTS = 4,
	MOST_SUBJECTS_WITH_PARTS = 3
};

// A dot needs these shares of the run's time to get a label, to be followed through an overlay, and to widen
// the axes.
static const double least_major_share = 0.01, least_overlaid_share = 0.1, least_framed_share = 0.002;
// Below these shares of the peak, a dot would stretch the axes until nothing else could be read.
static const double least_whole_speed = 1e-5, least_part_speed = 1e-4;
// So would one with more than this many times the ridge's intensity.
static const double most_times_ridge = 2000;

bool chart_can_show(double value)
{
	return value > 1e-12 && value < 1e15;
}

double axis_position(struct value_range axis, double value)
{
	return log(value / axis.low) / log(axis.high / axis.low);
}

double chart_line_gflops(const struct chart_line *line, double intensity)
{
	return line->slopes ? line->rate * intensity : line->rate;
}

struct value_range chart_line_extent(const struct chart *chart, const struct chart_line *line)
{
	if (!line->slopes)
		return (struct value_range){fmax(chart->intensity.low, line->rate / line->meets),
					    line->rate > chart->gflops.low ? chart->intensity.high : 0};
	return (struct value_range){
		fmax(chart->intensity.low, chart->gflops.low / line->rate),
		fmin(chart->intensity.high, fmin(line->meets, chart->gflops.high) / line->rate)};
}

char *chart_dot_detail(const struct chart *chart, const struct dot *dot)
{
	if (dot->row.kind == ROW_TOTAL || chart->dot_count == 1)
		return xasprintf("%s %s", figure(dot->gflops).text, units_of(chart->arithmetic).rate);
	bool has_share = chart->subjects->count == 1 && !dot->is_limit && isfinite(dot->row.share);
	return has_share ? xstrdup(figure_percent(dot->row.share).text) : NULL;
}

const char *chart_why_unplaced(const struct dot *dot)
{
	const struct point *point = dot->row.point;
	const struct counts *counts = &point->counts;
	enum arithmetic_kind kind = arithmetic_of(counts);
	if (kind == ARITHMETIC_INT && isnan(position_of(point).arithmetic_roof))
		return "no integer roof";
	if (kind == ARITHMETIC_INT && dot->is_of_other_kind)
		return "integer work";
	if (kind != ARITHMETIC_INT && counts->flops.value == 0)
		return "no flops";
	if (isnan(counts->flops.value))
		return "flops not counted";
	if (dot->is_of_other_kind)
		return kind == ARITHMETIC_FP ? "floating-point work" : "hardly any flops";
	if (isnan(dot->gflops))
		return dot->is_limit ? "no roof" : "too short to time";
	if (isnan(dot->intensity))
		return "bytes not counted";
	return kind == ARITHMETIC_INT ? "hardly any ops" : "hardly any flops";
}

static void find_intensity(struct dot *dot, const struct chart *chart)
{
	const struct point *point = dot->row.point;
	struct position position = position_on(point, chart->arithmetic);
	struct estimate amount = position.amount, bytes = point->counts.dram_bytes;
	bool is_dram = chart->level == LEVEL_DRAM;
	dot->intensity = intensity_at_level(point, chart->arithmetic, chart->level);
	dot->at_least = is_dram && position.at_least;
	dot->at_most = is_dram && position.at_most;
	if (is_dram && !dot->at_least)
		dot->intensity_range = (struct value_range){amount.low / bytes.high, amount.high / bytes.low};
}

// A function that shares its label has its full name if that is short, or else a short word that differs.
static char *function_name(const struct subject *subject, const struct table_row *row)
{
	enum { LONGEST_IN_FULL = 34, LONGEST_WORD = 20 };
	char *word = subject_distinction(subject, row->index), *name = xstrdup(subject->labels[row->index]);
	const char *full = past_anonymous_scope(row->name);
	if (word && strlen(full) <= LONGEST_IN_FULL) {
		free(name);
		name = xstrdup(full);
	} else if (word && strlen(word) <= LONGEST_WORD) {
		append(&name, " (%s)", word);
	}
	free(word);
	return name;
}

static char *name_of(const struct chart *chart, const struct subject *subject, const struct table_row *row)
{
	if (row->kind == ROW_FUNCTION)
		return function_name(subject, row);
	if (row->kind == ROW_LINE)
		return short_place(row->part);
	if (row->kind == ROW_TOTAL)
		return xstrdup(chart->subjects->count > 1 ? subject->name : row->name ?: "whole program");
	return xstrdup(row->name ?: "(unnamed)");
}

// The caller names the dot, if it is to be kept.
static struct dot dot_of(const struct chart *chart, size_t index, struct table_row row)
{
	const struct subject *subject = &chart->subjects->items[index];
	const struct point *point = row.point;
	struct position position = position_on(point, chart->arithmetic);
	struct estimate amount = position.amount, seconds = point->counts.seconds;
	bool overlaid = chart->subjects->count > 1;
	struct dot dot = {.subject = index,
			  .row = row,
			  .series = overlaid ? (int)index : NO_SERIES,
			  .gflops = subject->result->other_machine ? position.roof_rate : position.rate,
			  .intensity_range = {NAN, NAN},
			  .gflops_range = {NAN, NAN},
			  .roof_gflops = position.roof_rate,
			  .is_of_other_kind = arithmetic_of(&point->counts) != chart->arithmetic,
			  .size = seconds.value,
			  .is_limit = subject->result->other_machine};
	if (dot.is_limit)
		dot.size *= point->fraction_of_roof;
	else
		dot.gflops_range = (struct value_range){amount.low / seconds.high / 1e9,
							amount.high / seconds.low / 1e9};
	find_intensity(&dot, chart);
	return dot;
}

static bool has_place(const struct dot *dot)
{
	double least = dot->row.kind == ROW_TOTAL ? least_whole_speed : least_part_speed;
	return !dot->is_of_other_kind && chart_can_show(dot->gflops) &&
	       (chart_can_show(dot->intensity) || dot->intensity > 1) &&
	       !(dot->gflops < least * position_of(dot->row.point).peak_rate);
}

static bool within_ratio(double a, double b, double ratio)
{
	return a <= ratio * b && b <= ratio * a;
}

// Whether a part is all but the whole, so that their dots would hide each other.
static bool stands_for_whole(const struct subject *subject, const struct table_row *row)
{
	const struct counts *whole = &subject->headline->counts, *part = &row->point->counts;
	enum arithmetic_kind kind = arithmetic_of(whole) == ARITHMETIC_INT ? ARITHMETIC_INT : ARITHMETIC_FP;
	double amount = arithmetic_amount(part, kind).value;
	return row->kind != ROW_TOTAL && amount > 0 &&
	       within_ratio(part->seconds.value, whole->seconds.value, 1.05) &&
	       within_ratio(amount, arithmetic_amount(whole, kind).value, 1.05);
}

// The results may be of different builds, in which a function or a region is known by its name alone.
static bool are_same_part(const struct table_row *a, const struct table_row *b)
{
	return a->point && b->point && a->kind == b->kind &&
	       (a->kind == ROW_TOTAL || strcmp(a->name, b->name) == 0);
}

// The rows that may get dots: the headline, and then the longest parts of the chart's kind. A machine has
// none. The caller frees `items`.
static struct table_rows rows_to_plot(const struct chart *chart, const struct subject *subject)
{
	const struct result *result = subject->result;
	struct table_rows rows = {0};
	if (!result)
		return rows;
	rows_add(&rows, row_of_headline(result, subject->headline, subject->headline_name));
	if (chart->parts == ROW_LINE) {
		for (size_t i = 0; i < result->lines.count && line_is_hot(result, &result->lines.items[i]);
		     i++)
			rows_add(&rows, row_at(result, ROW_LINE, i));
		return rows;
	}
	for (size_t i = 0; i < result->functions.count && i < MOST_FUNCTIONS; i++)
		if (strcmp(result->functions.items[i].name, OTHER_FUNCTIONS) != 0)
			rows_add(&rows, row_at(result, ROW_FUNCTION, i));
	for (size_t i = 0; i < result->regions.count && i < MOST_REGIONS; i++)
		rows_add(&rows, row_at(result, ROW_REGION, i));
	return rows;
}

// In an overlay, a part that is large in any one result is followed through them all.
static bool is_followed(const struct subjects *subjects, const struct table_row *row)
{
	for (size_t i = 0; subjects->count <= MOST_SUBJECTS_WITH_PARTS && i < subjects->count; i++) {
		const struct result *result = subjects->items[i].result;
		for (size_t j = 0; result && j < row_count(result, row->kind) && j < MOST_OVERLAID_PARTS;
		     j++) {
			struct table_row other = row_at(result, row->kind, j);
			if (other.share >= least_overlaid_share && are_same_part(row, &other))
				return true;
		}
	}
	return false;
}

static bool is_left_out(const struct chart *chart, const struct subject *subject, struct table_rows rows,
			const struct table_row *row)
{
	if (chart->subjects->count > 1)
		return row->kind != ROW_TOTAL &&
		       (!is_followed(chart->subjects, row) || stands_for_whole(subject, row));
	for (size_t i = 1; row->kind == ROW_TOTAL && i < rows.count; i++)
		if (stands_for_whole(subject, &rows.items[i]))
			return true;
	return false;
}

static void add_dots(struct chart *chart, size_t index)
{
	const struct subject *subject = &chart->subjects->items[index];
	int room[] = {[ROW_TOTAL] = 1,
		      [ROW_FUNCTION] = MOST_MAJOR_FUNCTIONS,
		      [ROW_REGION] = MOST_MAJOR_REGIONS,
		      [ROW_LINE] = MOST_MAJOR_FUNCTIONS};
	struct table_rows rows = rows_to_plot(chart, subject);
	for (size_t i = 0; i < rows.count; i++) {
		const struct table_row *row = &rows.items[i];
		if (is_left_out(chart, subject, rows, row))
			continue;
		struct dot dot = dot_of(chart, index, *row);
		dot.leads = row->kind == ROW_TOTAL || stands_for_whole(subject, row);
		bool notable = dot.leads || chart->subjects->count > 1 || row->share >= least_major_share;
		if (!notable && !has_place(&dot))
			continue;
		dot.name = name_of(chart, subject, row);
		if (has_place(&dot)) {
			dot.major = notable && room[row->kind]-- > 0;
			CHART_APPEND(chart->dots, chart->dot_count, dot);
		} else {
			CHART_APPEND(chart->unplaced, chart->unplaced_count, dot);
		}
	}
	free(rows.items);
}

static void add_model_intensity(struct chart *chart, size_t index)
{
	const struct machine_file *machine = &chart->subjects->items[index].machine;
	struct dot dot = {.subject = index,
			  .series = chart->subjects->count > 1 ? (int)index : NO_SERIES,
			  .intensity = machine->intensity,
			  .gflops = machine_file_attainable(machine).gflops,
			  .intensity_range = {NAN, NAN},
			  .gflops_range = {NAN, NAN},
			  .roof_gflops = NAN,
			  .size = NAN,
			  .is_limit = true,
			  .leads = true,
			  .major = true};
	if (chart->arithmetic == ARITHMETIC_FP && chart_can_show(dot.intensity) &&
	    chart_can_show(dot.gflops)) {
		dot.name = xstrdup("limit");
		CHART_APPEND(chart->dots, chart->dot_count, dot);
	}
}

bool chart_dot_frames_others(const struct chart *chart, const struct dot *dot)
{
	return dot->row.point && dot->row.kind == ROW_TOTAL && chart->subjects->count == 1 &&
	       chart->dot_count > 1;
}

static void scale_sizes(struct chart *chart)
{
	double longest = 0;
	for (size_t i = 0; i < chart->dot_count; i++)
		if (!chart_dot_frames_others(chart, &chart->dots[i]))
			longest = fmax(longest, chart->dots[i].size);
	for (size_t i = 0; i < chart->dot_count; i++)
		chart->dots[i].size /= longest;
}

static const char *top_label(const struct subject *subject)
{
	const char *first = subject->labels[0];
	return first && strcmp(first, OTHER_FUNCTIONS) == 0 ? subject->labels[1] : first;
}

// Two versions of a program, as opposed to two programs. Every C program has a main().
static bool are_versions(const struct subject *a, const struct subject *b)
{
	const char *top = top_label(a), *other_top = top_label(b);
	bool same_top_function = top && other_top && strcmp(top, other_top) == 0 && strcmp(top, "main") != 0;
	return strcmp(basename(a->result->command[0]), basename(b->result->command[0])) == 0 ||
	       same_top_function ||
	       within_ratio(position_of(a->headline).amount.value, position_of(b->headline).amount.value,
			    1.1);
}

static void add_arrows(struct chart *chart)
{
	const struct subject *subjects = chart->subjects->items;
	for (size_t from = 0; chart->subjects->count > 1 && from < chart->dot_count; from++) {
		struct dot *before = &chart->dots[from];
		for (size_t to = from + 1; to < chart->dot_count && !before->superseded; to++) {
			const struct dot *after = &chart->dots[to];
			if (after->subject > before->subject + 1)
				break;
			if (after->subject == before->subject || !are_same_part(&before->row, &after->row) ||
			    !are_versions(&subjects[before->subject], &subjects[after->subject]))
				continue;
			CHART_APPEND(chart->arrows, chart->arrow_count, ((struct arrow){from, to}));
			before->superseded = true;
		}
	}
}

static void widen(struct value_range *range, double value, double below, double above)
{
	if (chart_can_show(value))
		*range = (struct value_range){fmin(range->low, value / below),
					      fmax(range->high, value * above)};
}

static void frame_roofs(struct chart *chart)
{
	for (size_t i = 0; i < chart->line_count; i++) {
		const struct chart_line *line = &chart->lines[i];
		if (line->slopes)
			continue;
		widen(&chart->gflops, line->rate, 4, 1.8);
		if (line->rank != LINE_CEILING)
			widen(&chart->intensity, line->rate / line->meets, 1, 10);
	}
	for (size_t i = 0; i < chart->ridge_count; i++)
		widen(&chart->intensity, chart->ridges[i].intensity, 25, 40);
	for (size_t i = 0; i < chart->curve_count; i++) {
		for (size_t point = 0; point < chart->curves[i].count; point++) {
			widen(&chart->intensity, chart->curves[i].points[point].intensity, 1.6, 1.6);
			widen(&chart->gflops, chart->curves[i].points[point].gflops, 2, 1.5);
		}
	}
}

static void frame_dots(struct chart *chart)
{
	double rightmost = most_times_ridge * (chart->ridge_count ? chart->ridges[0].intensity : 1);
	for (size_t i = 0; i < chart->dot_count; i++) {
		struct dot *dot = &chart->dots[i];
		if (dot->intensity > rightmost && dot->row.point) {
			dot->intensity = rightmost;
			dot->intensity_range.high = rightmost;
			dot->at_least = true;
		}
		if (dot->major || (dot->row.point && dot->row.share >= least_framed_share)) {
			double margin = dot->major ? 2.5 : 1.3;
			widen(&chart->intensity, dot->intensity, margin, margin);
			widen(&chart->gflops, dot->gflops, margin, 1.5);
		}
	}
}

static void choose_axes(struct chart *chart)
{
	chart->intensity = chart->gflops = (struct value_range){INFINITY, 0};
	frame_roofs(chart);
	frame_dots(chart);
	if (!(chart->intensity.high >= 10 * chart->intensity.low))
		widen(&chart->intensity, 1, 100, 100);
	for (size_t i = 0; i < chart->line_count; i++)
		if (chart->lines[i].slopes && chart->lines[i].rank == LINE_ROOF)
			widen(&chart->gflops, chart->lines[i].rate * chart->intensity.low, 1, 1);
	if (!(chart->gflops.high > chart->gflops.low))
		widen(&chart->gflops, 1, 10, 100);
	widen(&chart->gflops, chart->gflops.high, 30, 1);
}

static bool holds(struct value_range range, double value)
{
	return value > range.low && value < range.high;
}

static void drop_dots_outside(struct chart *chart)
{
	size_t kept = 0;
	for (size_t i = 0; i < chart->dot_count; i++) {
		const struct dot *dot = &chart->dots[i];
		if (dot->major ||
		    (holds(chart->intensity, dot->intensity) && holds(chart->gflops, dot->gflops)))
			chart->dots[kept++] = *dot;
		else
			free(dot->name);
	}
	chart->dot_count = kept;
}

// A plot has one roofline: that of the first point with arithmetic, be it the whole or a major part.
static enum arithmetic_kind choose_arithmetic(const struct chart *chart)
{
	const struct point *first = NULL;
	for (size_t i = 0; i < chart->subjects->count && !first; i++) {
		struct table_rows rows = rows_to_plot(chart, &chart->subjects->items[i]);
		for (size_t j = 0; j < rows.count && !first; j++)
			if (arithmetic_of(&rows.items[j].point->counts) != ARITHMETIC_NONE &&
			    (j == 0 || rows.items[j].share >= least_major_share))
				first = rows.items[j].point;
		free(rows.items);
	}
	return first && !isnan(position_of(first).arithmetic_roof) ? arithmetic_of(&first->counts)
								   : ARITHMETIC_FP;
}

struct chart chart_of(const struct subjects *subjects, enum level level, enum row_kind parts)
{
	struct chart chart = {.subjects = subjects, .level = level, .parts = parts};
	chart.arithmetic = choose_arithmetic(&chart);
	for (size_t i = 0; i < subjects->count; i++) {
		add_dots(&chart, i);
		add_model_intensity(&chart, i);
	}
	scale_sizes(&chart);
	chart_add_roofs(&chart);
	choose_axes(&chart);
	drop_dots_outside(&chart);
	add_arrows(&chart);
	return chart;
}

void chart_release(struct chart *chart)
{
	for (size_t i = 0; i < chart->line_count; i++)
		free(chart->lines[i].name);
	for (size_t i = 0; i < chart->dot_count; i++)
		free(chart->dots[i].name);
	for (size_t i = 0; i < chart->unplaced_count; i++)
		free(chart->unplaced[i].name);
	free(chart->lines);
	free(chart->ridges);
	free(chart->dots);
	free(chart->arrows);
	free(chart->curves);
	free(chart->unplaced);
}

#include "report/text_tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/authorship.h"
#include "model/function_pattern.h"
#include "model/hot_spots.h"
#include "report/text_rows.h"
#include "util/util.h"
#include "words/columns.h"
#include "words/part_names.h"

enum { MOST_FUNCTIONS = 8, MOST_LOOPS = 3, MOST_REGIONS = 20 };
// A name that needs a line of its own keeps its scopes up to this width.
enum { LONG_NAME_COLUMNS = 44 };

static const double least_row_share = 0.01;
// A loop with this share of its function's time needs no row of its own.
static const double whole_function_share = 0.9;
// A shorter run has only a few samples.
static const double least_seconds = 0.02;

static double seconds_of(const struct part *part)
{
	return part->point.counts.seconds.value;
}

// The functions or lines that are worth a row, the longest first. The caller frees `items`.
static struct table_rows rows_to_show(const struct text_table *table, enum row_kind kind)
{
	const struct parts *parts = kind == ROW_LINE ? &table->result->lines : &table->result->functions;
	const struct part **list = headline_parts(table->result, parts);
	struct table_rows rows = {0};
	for (size_t i = 0; list[i]; i++)
		if (strcmp(list[i]->name, OTHER_FUNCTIONS) != 0 && !isnan(list[i]->point.threads) &&
		    seconds_of(list[i]) >= table->least_seconds)
			rows_add(&rows, row_at(table->result, kind, list[i] - parts->items));
	free(list);
	return rows;
}

static char *name_in_table(const struct text_table *table, const char *function)
{
	char *name = short_function_name(function, table_name_columns(table));
	// A method's name says little without its class.
	if (text_columns(name) <= table_name_columns(table) &&
	    (strstr(name, "::") || !strstr(function, "::")))
		return name;
	free(name);
	return short_function_name(function, LONG_NAME_COLUMNS);
}

static bool is_one_loop(const struct part *function)
{
	const struct part *loop = function->loops.items;
	return function->loops.count > 0 && loop->file && !loop->name &&
	       seconds_of(loop) >= whole_function_share * seconds_of(function);
}

// `at` may be NULL.
static void print_named(const struct text_table *table, const struct table_row *row, const struct part *at)
{
	const char *function = row->function && !row->name ? row->function->name : row->name;
	char *name = name_in_table(table, function), *place = at ? short_place(at) : NULL;
	table_print_row(table, row, name, place, NULL);
	free(place);
	free(name);
}

static char *within(const char *function)
{
	char *name = short_function_name(function, LONG_NAME_COLUMNS), *text = xasprintf("in %s", name);
	free(name);
	return text;
}

static void print_loop(const struct text_table *table, struct table_row loop)
{
	char *place = short_place(loop.part), *name = xasprintf("  loop %s", place ?: "");
	char *remark = loop.name ? within(loop.name) : NULL;
	table_print_row(table, &loop, name, remark, NULL);
	free(remark);
	free(name);
	free(place);
}

static void print_function(const struct text_table *table, const struct table_row *row)
{
	const struct part *function = row->part, *loops = function->loops.items;
	print_named(table, row, is_one_loop(function) ? loops : function);
	for (size_t i = 0; !is_one_loop(function) && i < function->loops.count && i < MOST_LOOPS; i++)
		if (loop_stands_apart(function, &loops[i], table->whole->counts.seconds.value))
			print_loop(table, row_of_loop(row, i));
}

static void print_line(const struct text_table *table, const struct table_row *line)
{
	char *place = short_place(line->part), *function = short_function_name(line->name, LONG_NAME_COLUMNS);
	char *kernel = line->part->kernel ? within(line->part->kernel) : NULL;
	table_print_row(table, line, place ?: "", function, kernel);
	free(kernel);
	free(function);
	free(place);
}

// The place says where it is, so its function is named only if there is room.
static void print_brief_line(const struct text_table *table, const struct table_row *line)
{
	char *place = short_place(line->part) ?: xstrdup("");
	int room = table_name_columns(table) - text_columns(place) - 2;
	char *function = short_function_name(line->name, room);
	table_print_row(table, line, place, text_columns(function) <= room ? function : NULL, NULL);
	free(function);
	free(place);
}

// It frees the rows.
static void print_table(const struct text_table *table, const char *title, struct table_rows rows,
			void (*print)(const struct text_table *, const struct table_row *))
{
	if (rows.count == 0)
		return;
	size_t shown = 0;
	table_print_heading(table, title);
	while (shown < rows.count && shown < table->most_rows)
		print(table, &rows.items[shown++]);
	table_print_rest(table, rows.items, shown);
	free(rows.items);
}

// Where libraries do little of the work, the lines are the loops of the table of functions.
static bool lines_tell_more(const struct text_table *table, double least_covered_share)
{
	static const double least_library_share = 0.1;
	struct table_rows lines = rows_to_show(table, ROW_LINE);
	double in_libraries = 0, covered = 0, seconds = table->whole->counts.seconds.value;
	for (size_t i = 0; i < lines.count; i++) {
		covered += seconds_of(lines.items[i].part);
		in_libraries += lines.items[i].part->kernel ? seconds_of(lines.items[i].part) : 0;
	}
	free(lines.items);
	// No line has the time in which nothing ran.
	const struct result *result = table->result;
	if (table->whole == &result->total)
		seconds *= 1 - fmax(result_idle_share(result), 0);
	return in_libraries > 0 && in_libraries >= least_library_share * seconds &&
	       covered >= least_covered_share * seconds;
}

static bool is_of_user(const struct text_table *table, const struct part *function, const struct part *at)
{
	return at->file && authorship_in_function(table->result, function, at->file) == CODE_OF_USER;
}

// The loops that stand for the function: none, unless they are the user's and have most of its time.
static size_t count_main_loops(const struct text_table *table, const struct part *function)
{
	static const double least_share = 0.75;
	const struct part *loops = function->loops.items;
	size_t count = 0;
	double seconds = 0;
	while (count < function->loops.count && seconds_of(&loops[count]) >= table->least_seconds &&
	       is_of_user(table, function, &loops[count]))
		seconds += seconds_of(&loops[count++]);
	return seconds >= least_share * seconds_of(function) ? count : 0;
}

static int longer_first(const void *left, const void *right)
{
	const struct part *a = ((const struct table_row *)left)->part,
			  *b = ((const struct table_row *)right)->part;
	if (seconds_of(a) != seconds_of(b))
		return seconds_of(a) < seconds_of(b) ? 1 : -1;
	return (a > b) - (a < b);
}

// Functions or their loops, of which none is part of another.
static struct table_rows find_places(const struct text_table *table)
{
	struct table_rows functions = rows_to_show(table, ROW_FUNCTION), places = {0};
	for (size_t i = 0; i < functions.count; i++) {
		size_t loops = count_main_loops(table, functions.items[i].part);
		if (loops == 0)
			rows_add(&places, functions.items[i]);
		for (size_t loop = 0; loop < loops; loop++)
			rows_add(&places, row_of_loop(&functions.items[i], loop));
	}
	free(functions.items);
	if (places.count > 1)
		qsort(places.items, places.count, sizeof(*places.items), longer_first);
	return places;
}

static void print_place(const struct text_table *table, const struct table_row *row)
{
	print_named(table, row, is_of_user(table, row->function ?: row->part, row->part) ? row->part : NULL);
}

// Regions may overlap, so they have no remainder.
static void print_regions(const struct text_table *table, size_t most)
{
	const struct parts *regions = &table->result->regions;
	if (regions->count > 0)
		table_print_heading(table, "Region");
	for (size_t i = 0; i < regions->count && i < most; i++) {
		struct table_row row = row_at(table->result, ROW_REGION, i);
		const struct part *region = row.part;
		char *name = whole_name(region->name);
		char *calls = xasprintf("%.0f call%s", region->calls, region->calls == 1 ? "" : "s");
		table_print_row(table, &row, name, isnan(region->calls) ? NULL : calls, NULL);
		free(calls);
		free(name);
	}
	if (regions->count > most) {
		char *more = xasprintf("and %zu more", regions->count - most);
		table_print_below(table, more);
		free(more);
	}
}

// Returns false if the result's code is not worth a table. `headline` holds the point of a chosen function.
static bool choose_whole(struct text_table *table, struct point *headline, size_t top)
{
	const struct result *result = table->result;
	*headline = result_headline(result, NULL);
	table->whole = result->headline_function ? headline : &result->total;
	double seconds = table->whole->counts.seconds.value;
	table->least_seconds = top ? 0 : least_row_share * seconds;
	return !result->headline_region && (result->headline_function || seconds >= least_seconds);
}

void print_brief_tables(FILE *out, const struct result *result, size_t rows, size_t top)
{
	static const double least_share_in_lines = 0.5;
	struct text_table table = {out, result, .has_intensity = false, .most_rows = top ?: rows};
	struct point headline;
	print_regions(&table, table.most_rows);
	if (!choose_whole(&table, &headline, top))
		return;
	if (lines_tell_more(&table, least_share_in_lines))
		print_table(&table, "Your line", rows_to_show(&table, ROW_LINE), print_brief_line);
	else
		print_table(&table, "Where", find_places(&table), print_place);
}

void print_full_tables(FILE *out, const struct result *result, size_t top)
{
	struct text_table table = {out, result, .has_intensity = true, .most_rows = top ?: MOST_FUNCTIONS};
	struct point headline;
	print_regions(&table, top ?: MOST_REGIONS);
	if (!choose_whole(&table, &headline, top))
		return;
	if (lines_tell_more(&table, 0))
		print_table(&table, "Your line", rows_to_show(&table, ROW_LINE), print_line);
	print_table(&table, "Function", rows_to_show(&table, ROW_FUNCTION), print_function);
}

#include "report/part_tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/authorship.h"
#include "model/function_pattern.h"
#include "model/phases.h"
#include "report/part_rows.h"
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

// A table of code, and the point that its rows are parts of.
struct listing {
	struct part_table table;
	const struct point *whole;
	size_t most_rows;
	double least_seconds; // of a row
};

static double seconds_of(const struct part *part)
{
	return part->point.counts.seconds.value;
}

// The parts that are worth a row, the longest first. The caller frees the list, which ends with NULL.
static const struct part **parts_to_show(const struct listing *listing, const struct parts *parts)
{
	const struct part **list = headline_parts(listing->table.result, parts);
	size_t count = 0;
	for (size_t i = 0; list[i]; i++)
		if (strcmp(list[i]->name, OTHER_FUNCTIONS) != 0 && !isnan(list[i]->point.threads) &&
		    seconds_of(list[i]) >= listing->least_seconds)
			list[count++] = list[i];
	list[count] = NULL;
	return list;
}

// Adds up only what table_print_rest() reads.
static void add_shown(struct counts *shown, const struct point *point)
{
	shown->seconds.value += point->counts.seconds.value;
	shown->flops.value += point->counts.flops.value;
	shown->int_ops += point->counts.int_ops;
	shown->instructions += point->counts.instructions;
	shown->dram_bytes.value += point->counts.dram_bytes.value;
}

static char *name_in_table(const struct part_table *table, const char *function)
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

static void print_named(const struct part_table *table, const struct point *point, const char *function,
			const struct part *at)
{
	char *name = name_in_table(table, function), *place = at ? short_place(at) : NULL;
	table_print_row(table, point, name, place);
	free(place);
	free(name);
}

static char *within(const char *function)
{
	char *name = short_function_name(function, LONG_NAME_COLUMNS), *text = xasprintf("in %s", name);
	free(name);
	return text;
}

static void print_loop(const struct part_table *table, const struct part *loop)
{
	char *place = short_place(loop), *name = xasprintf("  loop %s", place ?: "");
	char *remark = loop->name ? within(loop->name) : NULL;
	table_print_row(table, &loop->point, name, remark);
	free(remark);
	free(name);
	free(place);
}

static void print_function(const struct listing *listing, const struct part *function)
{
	const struct part *loops = function->loops.items;
	print_named(&listing->table, &function->point, function->name,
		    is_one_loop(function) ? loops : function);
	for (size_t i = 0; !is_one_loop(function) && i < function->loops.count && i < MOST_LOOPS; i++)
		if (loop_stands_apart(function, &loops[i], listing->whole->counts.seconds.value))
			print_loop(&listing->table, &loops[i]);
}

static void print_line(const struct listing *listing, const struct part *line)
{
	char *place = short_place(line), *function = short_function_name(line->name, LONG_NAME_COLUMNS);
	char *kernel = line->kernel ? within(line->kernel) : NULL;
	table_print_row(&listing->table, &line->point, place ?: "", function);
	if (kernel)
		table_print_below(&listing->table, kernel);
	free(kernel);
	free(function);
	free(place);
}

// The place says where it is, so its function is named only if there is room.
static void print_brief_line(const struct listing *listing, const struct part *line)
{
	char *place = short_place(line) ?: xstrdup("");
	int room = table_name_columns(&listing->table) - text_columns(place) - 2;
	char *function = short_function_name(line->name, room);
	table_print_row(&listing->table, &line->point, place,
			text_columns(function) <= room ? function : NULL);
	free(function);
	free(place);
}

static void print_parts(const struct listing *listing, const struct parts *parts, const char *title,
			void (*print)(const struct listing *, const struct part *))
{
	const struct part **list = parts_to_show(listing, parts);
	struct counts shown = {0};
	if (list[0])
		table_print_heading(&listing->table, title);
	for (size_t i = 0; list[i] && i < listing->most_rows; i++) {
		print(listing, list[i]);
		add_shown(&shown, &list[i]->point);
	}
	if (list[0])
		table_print_rest(&listing->table, listing->whole, &shown);
	free(list);
}

// Where libraries do little of the work, the lines are the loops of the table of functions.
static bool lines_tell_more(const struct listing *listing, double least_covered_share)
{
	static const double least_library_share = 0.1;
	const struct part **lines = parts_to_show(listing, &listing->table.result->lines);
	double in_libraries = 0, covered = 0, seconds = listing->whole->counts.seconds.value;
	for (size_t i = 0; lines[i]; i++) {
		covered += seconds_of(lines[i]);
		in_libraries += lines[i]->kernel ? seconds_of(lines[i]) : 0;
	}
	free(lines);
	// No line has the time in which nothing ran.
	const struct result *result = listing->table.result;
	if (listing->whole == &result->total)
		seconds *= 1 - fmax(result_idle_share(result), 0);
	return in_libraries > 0 && in_libraries >= least_library_share * seconds &&
	       covered >= least_covered_share * seconds;
}

static bool is_of_user(const struct listing *listing, const struct part *function, const struct part *at)
{
	return at->file && authorship_in_function(listing->table.result, function, at->file) == CODE_OF_USER;
}

// The loops that stand for the function: none, unless they are the user's and have most of its time.
static size_t count_main_loops(const struct listing *listing, const struct part *function)
{
	static const double least_share = 0.75;
	const struct part *loops = function->loops.items;
	size_t count = 0;
	double seconds = 0;
	while (count < function->loops.count && seconds_of(&loops[count]) >= listing->least_seconds &&
	       is_of_user(listing, function, &loops[count]))
		seconds += seconds_of(&loops[count++]);
	return seconds >= least_share * seconds_of(function) ? count : 0;
}

static int longer_first(const void *left, const void *right)
{
	const struct hot_spot *a = left, *b = right;
	if (a->seconds != b->seconds)
		return a->seconds < b->seconds ? 1 : -1;
	return (a->point > b->point) - (a->point < b->point);
}

// Functions or their loops, of which none is part of another. The caller frees them.
static struct hot_spot *find_places(const struct listing *listing, size_t *count)
{
	const struct part **functions = parts_to_show(listing, &listing->table.result->functions);
	struct hot_spot *places = NULL;
	*count = 0;
	for (size_t i = 0; functions[i]; i++) {
		size_t loops = count_main_loops(listing, functions[i]);
		for (size_t index = 0; index < (loops ?: 1); index++) {
			const struct part *loop = loops ? &functions[i]->loops.items[index] : NULL;
			const struct part *part = loop ?: functions[i];
			places = xgrow(places, *count, sizeof(*places));
			places[(*count)++] =
				(struct hot_spot){functions[i], loop, &part->point, seconds_of(part)};
		}
	}
	free(functions);
	if (*count > 1)
		qsort(places, *count, sizeof(*places), longer_first);
	return places;
}

static void print_places(const struct listing *listing)
{
	size_t count;
	struct hot_spot *places = find_places(listing, &count);
	struct counts shown = {0};
	if (count > 0)
		table_print_heading(&listing->table, "Where");
	for (size_t i = 0; i < count && i < listing->most_rows; i++) {
		const struct hot_spot *place = &places[i];
		const struct part *at = place->loop ?: place->function;
		print_named(&listing->table, place->point,
			    place->loop && place->loop->name ? place->loop->name : place->function->name,
			    is_of_user(listing, place->function, at) ? at : NULL);
		add_shown(&shown, place->point);
	}
	if (count > 0)
		table_print_rest(&listing->table, listing->whole, &shown);
	free(places);
}

// Regions may overlap, so they have no remainder.
static void print_regions(const struct part_table *table, size_t most)
{
	const struct parts *regions = &table->result->regions;
	if (regions->count > 0)
		table_print_heading(table, "Region");
	for (size_t i = 0; i < regions->count && i < most; i++) {
		const struct part *region = &regions->items[i];
		char *name = whole_name(region->name);
		char *calls = xasprintf("%.0f call%s", region->calls, region->calls == 1 ? "" : "s");
		table_print_row(table, &region->point, name, isnan(region->calls) ? NULL : calls);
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
static bool start_listing(struct listing *listing, struct point *headline, size_t top)
{
	const struct result *result = listing->table.result;
	*headline = result_headline(result, NULL);
	listing->whole = result->headline_function ? headline : &result->total;
	double seconds = listing->whole->counts.seconds.value;
	listing->least_seconds = top ? 0 : least_row_share * seconds;
	return !result->headline_region && (result->headline_function || seconds >= least_seconds);
}

void print_brief_tables(FILE *out, const struct result *result, size_t rows, size_t top)
{
	static const double least_share_in_lines = 0.5;
	struct listing listing = {{out, result, .has_intensity = false}, .most_rows = top ?: rows};
	struct point headline;
	print_regions(&listing.table, listing.most_rows);
	if (!start_listing(&listing, &headline, top))
		return;
	if (lines_tell_more(&listing, least_share_in_lines))
		print_parts(&listing, &result->lines, "Your line", print_brief_line);
	else
		print_places(&listing);
}

void print_full_tables(FILE *out, const struct result *result, size_t top)
{
	struct listing listing = {{out, result, .has_intensity = true}, .most_rows = top ?: MOST_FUNCTIONS};
	struct point headline;
	print_regions(&listing.table, top ?: MOST_REGIONS);
	if (!start_listing(&listing, &headline, top))
		return;
	if (lines_tell_more(&listing, 0))
		print_parts(&listing, &result->lines, "Your line", print_line);
	print_parts(&listing, &result->functions, "Function", print_function);
}

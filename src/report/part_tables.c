#include "report/part_tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/chosen.h"
#include "model/phases.h"
#include "report/cause_text.h"
#include "report/figure.h"
#include "report/part_names.h"
#include "report/units.h"
#include "util/util.h"

enum { MOST_FUNCTIONS = 8, MOST_LOOPS = 3, MOST_REGIONS = 20, KERNEL_COLUMNS = 44 };
enum { LINE_COLUMNS = 80, NUMBER_COLUMNS = 28, LIMITER_COLUMNS = 13, BOUND_COLUMNS = 8 };

static const double least_function_share = 0.01;
// A loop with this share of its function's time needs no row of its own.
static const double whole_function_share = 0.9;
// A shorter run has only a few samples.
static const double least_seconds = 0.02;

static struct figure known(double value, struct figure (*format)(double))
{
	return isnan(value) ? (struct figure){"-"} : format(value);
}

// Integer code does a stray flop or two.
static struct figure rough(double value)
{
	return value > 0 && value < 0.001 ? (struct figure){"<0.001"} : figure(value);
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
		 known(position.intensity, rough).text);
	return text;
}

// Without causes, the limiter is the bound, and one column names both.
static bool shows_causes(const struct result *result)
{
	return result->total.counts.causes.modelled_work > 0;
}

static int verdict_columns(const struct result *result)
{
	return shows_causes(result) ? BOUND_COLUMNS + 1 + CAUSE_TITLE_COLUMNS : LIMITER_COLUMNS;
}

static int figure_columns(const struct result *result)
{
	return NUMBER_COLUMNS + verdict_columns(result) + 1;
}

static int name_columns(const struct result *result)
{
	return LINE_COLUMNS - figure_columns(result);
}

static struct figure limiter_of(const struct point *point)
{
	static const char *const limiters[RESOURCE_COUNT] = {"L1", "L2", "L3", "DRAM", "compute", "compute"};
	const char *doubt = point_is_in_doubt(point) ? "?" : "";
	struct figure text = {"-"};
	if (point->bound == BOUND_NEITHER)
		snprintf(text.text, sizeof(text.text), "neither%s", doubt);
	else if (point->bound != BOUND_UNKNOWN)
		snprintf(text.text, sizeof(text.text), "%s %.12s%s", limiters[point->limiter],
			 figure_percent(point->fraction_of_roof).text, doubt);
	return text;
}

static struct figure bound_and_cause(const char *bound, const char *cause)
{
	struct figure text;
	snprintf(text.text, sizeof(text.text), "%-*.*s %.*s", BOUND_COLUMNS, BOUND_COLUMNS, bound,
		 CAUSE_TITLE_COLUMNS, cause[0] ? cause : "-");
	return text;
}

static struct figure verdict_of(const struct result *result, const struct point *point)
{
	if (!shows_causes(result))
		return limiter_of(point);
	struct figure bound = {"-"};
	if (point->bound != BOUND_UNKNOWN)
		snprintf(bound.text, sizeof(bound.text), "%s%s", point_bound_names[point->bound],
			 point_is_in_doubt(point) ? "?" : "");
	return bound_and_cause(bound.text, first_cause_title(point).text);
}

static void print_heading(FILE *out, const struct result *result, const char *title)
{
	struct units units = units_of_point(&result->total);
	fprintf(out, "\n  %5s %8s %9s  %-*s %s\n", "Time", units.rate, units.intensity,
		verdict_columns(result),
		shows_causes(result) ? bound_and_cause("Bound", "Cause").text : "Bound", title);
}

// The remark, which may be NULL, goes on a line of its own if it must.
static void print_part(FILE *out, const struct result *result, const struct point *point, const char *name,
		       const char *remark)
{
	double share = point->counts.seconds.value / result->total.counts.seconds.value;
	struct position position = position_on(point, units_kind_in_table(point, &result->total));
	fprintf(out, "  %5s %8s %9s  %-*s %s", isfinite(share) ? figure_percent(share).text : "-",
		known(position.rate, rough).text, intensity_of(position).text, verdict_columns(result),
		verdict_of(result, point).text, name);
	if (remark && text_columns(name) + 2 + text_columns(remark) > name_columns(result))
		fprintf(out, "\n%*s", figure_columns(result), "");
	fprintf(out, "%s%s\n", remark ? "  " : "", remark ? remark : "");
	const char *other_units = units_remark(point, &result->total);
	if (other_units)
		fprintf(out, "  %5s %18s\n", "", other_units);
}

static void print_loop(FILE *out, const struct result *result, const struct part *loop)
{
	char *place = short_place(loop), *name = xasprintf("  loop %s", place ? place : ""), *remark = NULL;
	if (loop->name) {
		char *origin = short_function_name(loop->name, name_columns(result) - (int)strlen("  in "));
		remark = xasprintf("in %s", origin);
		free(origin);
	}
	print_part(out, result, &loop->point, name, remark);
	free(remark);
	free(name);
	free(place);
}

static void print_function(FILE *out, const struct result *result, const struct part *function,
			   double whole_seconds)
{
	const struct part *loops = function->loops.items;
	bool is_one_loop = function->loops.count > 0 && loops->file && !loops->name &&
			   loops->point.counts.seconds.value >=
				   whole_function_share * function->point.counts.seconds.value;
	char *name = short_function_name(function->name, name_columns(result));
	char *place = short_place(is_one_loop ? loops : function);
	print_part(out, result, &function->point, name, place);
	free(place);
	free(name);
	for (size_t i = 0; !is_one_loop && i < function->loops.count && i < MOST_LOOPS; i++)
		if (loop_stands_apart(function, &loops[i], whole_seconds))
			print_loop(out, result, &loops[i]);
}

// The longest of the parts that are worth a row. Sets `seconds` to the time of the whole that they are part
// of. The caller frees the list, which ends with NULL.
static const struct part **parts_to_show(const struct result *result, const struct parts *parts,
					 double *seconds)
{
	const char *pattern = result->headline_function;
	*seconds = (pattern ? result_headline(result, NULL) : result->total).counts.seconds.value;
	bool shows_none = result->headline_region || (!pattern && !(*seconds >= least_seconds));
	const struct part **list = chosen_parts(result, parts);
	size_t count = 0;
	for (size_t i = 0; list[i] && count < MOST_FUNCTIONS && !shows_none; i++)
		if (strcmp(list[i]->name, OTHER_FUNCTIONS) != 0 && !isnan(list[i]->point.threads) &&
		    list[i]->point.counts.seconds.value >= least_function_share * *seconds)
			list[count++] = list[i];
	list[count] = NULL;
	return list;
}

void print_functions(FILE *out, const struct result *result)
{
	double seconds;
	const struct part **functions = parts_to_show(result, &result->functions, &seconds);
	if (functions[0])
		print_heading(out, result, "Function");
	for (size_t i = 0; functions[i]; i++)
		print_function(out, result, functions[i], seconds);
	free(functions);
}

static void print_line(FILE *out, const struct result *result, const struct part *line)
{
	char *place = short_place(line),
	     *function = short_function_name(line->name, name_columns(result) - 2);
	print_part(out, result, &line->point, place ?: "", function);
	if (line->kernel) {
		// A long name starts further left, under the figures.
		char *kernel = short_function_name(line->kernel, KERNEL_COLUMNS);
		int room = LINE_COLUMNS - (int)strlen("  in ") - text_columns(kernel);
		fprintf(out, "%*s  in %s\n", room < figure_columns(result) ? room : figure_columns(result),
			"", kernel);
		free(kernel);
	}
	free(function);
	free(place);
}

void print_lines(FILE *out, const struct result *result)
{
	double seconds;
	const struct part **lines = parts_to_show(result, &result->lines, &seconds);
	// Where libraries do little of the work, the lines are the loops of the table of functions.
	static const double least_library_share = 0.1;
	double in_libraries = 0;
	for (size_t i = 0; lines[i]; i++)
		in_libraries += lines[i]->kernel ? lines[i]->point.counts.seconds.value : 0;
	bool tells_more = lines[0] && in_libraries >= least_library_share * seconds;
	if (tells_more)
		print_heading(out, result, "Your line");
	for (size_t i = 0; tells_more && lines[i]; i++)
		print_line(out, result, lines[i]);
	free(lines);
}

void print_regions(FILE *out, const struct result *result)
{
	const struct parts *regions = &result->regions;
	if (regions->count > 0)
		print_heading(out, result, "Region");
	for (size_t i = 0; i < regions->count && i < MOST_REGIONS; i++) {
		const struct part *region = &regions->items[i];
		char *name = short_text(region->name, name_columns(result));
		char *calls = xasprintf("%.15g call%s", region->calls, region->calls == 1 ? "" : "s");
		print_part(out, result, &region->point, name, isnan(region->calls) ? NULL : calls);
		free(calls);
		free(name);
	}
	if (regions->count > MOST_REGIONS)
		fprintf(out, "%*s(%zu more; --json has all)\n", figure_columns(result), "",
			regions->count - MOST_REGIONS);
}

#include "report/array_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/array_list.h"
#include "model/hot_spots.h"
#include "report/table.h"
#include "util/util.h"
#include "words/append.h"
#include "words/figure.h"
#include "words/part_names.h"

enum { MOST_ROWS = 5, MOST_NAMED = 3 };

static const double least_share = 0.05;
// A shorter run is all start-up.
static const double least_seconds = 0.02;
// Traffic matters if it reaches this share of the DRAM roof, or if this share of the time is memory-bound.
static const double least_memory_share = 0.15;
// Memory-bound code that reaches less than this share of the DRAM roof is bound by a cache.
static const double least_fraction = 0.01;

// The arrays are those of the whole run, so a report on one function or region has none.
static bool traffic_matters(const struct result *result)
{
	if (result->headline_function || result->headline_region ||
	    !(result->total.counts.seconds.value >= least_seconds))
		return false;
	double of_roof = result->total.resources[RESOURCE_DRAM].fraction;
	return of_roof >= least_memory_share ||
	       (of_roof >= least_fraction &&
		time_by_bound_of(result).share[BOUND_MEMORY] >= least_memory_share);
}

static void print_array(FILE *out, const struct array *array, double share)
{
	char *place = array->name.line > 0 ? short_source_line(array->name.file, array->name.line) : NULL;
	char *name = whole_name(array->name.name);
	bool is_named_by_place = place && strcmp(place, array->name.name) == 0;
	double times = array_times_moved(array);
	fprintf(out, "  %7s %9s %12s  %s", figure_percent(share).text,
		isnan(array->size) ? "-" : figure_bytes(array->size).text,
		isnan(times) ? "-" : figure(times).text, name);
	if (place && !is_named_by_place)
		fprintf(out, "  %s", place);
	fputc('\n', out);
	free(name);
	free(place);
}

void print_arrays(FILE *out, const struct result *result, size_t top)
{
	const struct array_list *arrays = &result->arrays;
	for (size_t i = 0; i < arrays->count && i < (top ?: MOST_ROWS) && traffic_matters(result); i++) {
		double share = row_at(result, ROW_ARRAY, i).share;
		if (!(share >= (top ? 0 : least_share)))
			break;
		if (i == 0)
			fprintf(out, "\n  %7s %9s %12s  %s\n", "Traffic", "Size", "Times moved", "Array");
		print_array(out, &arrays->items[i], share);
	}
}

void describe_arrays(char **text, const struct result *result)
{
	const struct array_list *arrays = &result->arrays;
	for (size_t i = 0; i < arrays->count && i < MOST_NAMED && traffic_matters(result); i++) {
		double share = row_at(result, ROW_ARRAY, i).share;
		if (!(share >= least_share))
			break;
		char *name = whole_name(arrays->items[i].name.name);
		append(text, i == 0 ? "%s of the DRAM traffic is in %s" : "; %s in %s",
		       figure_percent(share).text, name);
		free(name);
	}
}

#include "model/array_list.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

// A point's arrays with less than this are not saved.
static const double least_saved_share = 0.02;

static const char *const kind_names[ARRAY_KIND_COUNT] = {
	[ARRAY_ALLOCATED] = "allocated", [ARRAY_STATIC] = "static", [ARRAY_FILE] = "file",
	[ARRAY_STACK] = "stack",         [ARRAY_HEAP] = "heap",     [ARRAY_UNKNOWN] = "unknown"};

double array_times_moved(const struct array *array)
{
	return array->size > 0 ? array->dram_bytes.value / array->size : NAN;
}

struct known_array {
	struct array_name name;
	size_t index;
};

static int compare_known(const void *left, const void *right)
{
	return array_names_compare(*(const struct array_name *)left, *(const struct array_name *)right);
}

void arrays_add(struct array_list *arrays, const struct array *array)
{
	struct known_array **found = tfind(&array->name, &arrays->index, compare_known);
	if (!found) {
		struct known_array *known = xcalloc(1, sizeof(*known));
		*known = (struct known_array){array->name, arrays->count};
		xtsearch(known, &arrays->index, compare_known);
		arrays->items = xgrow(arrays->items, arrays->count, sizeof(*array));
		arrays->items[arrays->count++] = *array;
		return;
	}
	struct array *sum = &arrays->items[(*found)->index];
	sum->size = array->kind == ARRAY_FILE ? fmax(sum->size, array->size) : sum->size + array->size;
	estimate_accumulate(&sum->dram_bytes, array->dram_bytes);
	sum->dram_write_bytes += array->dram_write_bytes;
}

void arrays_add_all(struct array_list *arrays, const struct array_list *added)
{
	for (size_t i = 0; i < added->count; i++)
		arrays_add(arrays, &added->items[i]);
}

static int most_traffic_first(const void *left, const void *right)
{
	const struct array *a = left, *b = right;
	double a_bytes = fmax(a->dram_bytes.value, 0), b_bytes = fmax(b->dram_bytes.value, 0);
	if (a_bytes != b_bytes)
		return a_bytes < b_bytes ? 1 : -1;
	return strcmp(a->name.name, b->name.name)
		       ?: (a->name.line > b->name.line) - (a->name.line < b->name.line);
}

void arrays_finish(struct array_list *arrays)
{
	struct array_list unsorted = *arrays;
	*arrays = (struct array_list){0};
	for (size_t i = 0; i < unsorted.count; i++) {
		struct array *array = &unsorted.items[i];
		struct estimate bytes = array->dram_bytes;
		array->dram_bytes =
			(struct estimate){round(bytes.value), round(bytes.low), round(bytes.high)};
		array->dram_write_bytes = round(array->dram_write_bytes);
	}
	if (unsorted.count > 1)
		qsort(unsorted.items, unsorted.count, sizeof(struct array), most_traffic_first);
	arrays_add_all(arrays, &unsorted);
	arrays_release(&unsorted);
}

void arrays_scale(struct array_list *arrays, double factor)
{
	for (size_t i = 0; i < arrays->count; i++) {
		arrays->items[i].dram_bytes = estimate_scaled(arrays->items[i].dram_bytes, factor);
		arrays->items[i].dram_write_bytes *= factor;
	}
}

void arrays_release(struct array_list *arrays)
{
	free(arrays->items);
	tdestroy(arrays->index, free);
	*arrays = (struct array_list){0};
}

static void name_fields(struct fields fields, struct array_name *name)
{
	field_interned_text(fields, "name", &name->name);
	field_interned_text(fields, "file", &name->file);
	field_integer(fields, "line", &name->line);
	if (!fields.writing && !name->name && !*fields.bad_key)
		*fields.bad_key = "name";
}

static void array_fields(struct fields fields, struct array *array)
{
	name_fields(fields, &array->name);
	field_interned_text(fields, "function", &array->function);
	field_choice(fields, "kind", &array->kind, kind_names, ARRAY_KIND_COUNT);
	field_number(fields, "size", &array->size);
	field_estimate(fields, "dram_bytes", "dram_bytes_range", &array->dram_bytes);
	field_number(fields, "dram_write_bytes", &array->dram_write_bytes);
	// This follows from the rest, and is not read back.
	double times_moved = round(100 * array_times_moved(array)) / 100;
	if (fields.writing)
		field_number(fields, "times_moved", &times_moved);
}

void arrays_fields(struct fields fields, struct array_list *arrays)
{
	if (fields.writing)
		json_object_set_new(fields.object, "arrays", json_array());
	struct field_list list = field_list(fields, "arrays", arrays->count);
	for (size_t i = 0; i < list.count; i++) {
		struct array array = fields.writing ? arrays->items[i] : (struct array){0};
		array_fields(field_item(list, i), &array);
		if (!fields.writing && !*fields.bad_key)
			arrays_add(arrays, &array);
	}
}

static void share_fields(struct fields fields, struct array_share *item)
{
	name_fields(fields, &item->array);
	field_number(fields, "share", &item->share);
}

void main_arrays_fields(struct fields fields, struct main_arrays *arrays)
{
	size_t count = 0;
	while (fields.writing && count < MAIN_ARRAYS && arrays->items[count].share >= least_saved_share)
		count++;
	if (!fields.writing)
		*arrays = (struct main_arrays){0};
	struct field_list list = field_list(fields, "arrays", count);
	for (size_t i = 0; i < list.count; i++) {
		struct array_share item = fields.writing ? arrays->items[i] : (struct array_share){0};
		item.share = round(1000 * item.share) / 1000;
		share_fields(field_item(list, i), &item);
		if (!fields.writing)
			main_arrays_add_share(arrays, item);
	}
}

#include <math.h>

#include "model/arithmetic.h"
#include "model/causes_json.h"
#include "model/fields.h"
#include "model/point.h"

const char *const point_resource_names[RESOURCE_COUNT] = {"l1", "l2", "l3", "dram", "fp", "int"};
const char *const point_bound_names[BOUND_COUNT] = {"memory", "compute", "neither"};
static const char *const width_names[WIDTH_COUNT] = {"scalar", "128", "256", "512", "tile"};
static const char *const operation_names[OPERATION_COUNT] = {"add", "mul", "fma", "div"};
static const struct {
	const char *total, *read, *written;
} cache_keys[LEVEL_DRAM] = {
	{"core_bytes", "core_read_bytes", "core_write_bytes"},
	{"l2_bytes", "l2_read_bytes", "l2_write_bytes"},
	{"l3_bytes", "l3_read_bytes", "l3_write_bytes"},
};

// Most of the hundred kinds of flop are absent from any one program, so a `whole` of 0 has no split. When
// reading, the parts start as 0, and one that a split does not list stays so.
static void split_fields(struct fields fields, const char *key, double whole, double *parts,
			 const char *const names[], int count)
{
	if (whole == 0)
		return;
	struct fields split = field_object(fields, key);
	for (int i = 0; i < count; i++)
		field_number_or(split, names[i], &parts[i], split.object ? 0 : NAN);
	field_collapse(fields, key);
}

// A file may give the flops of each operation, and leave out their sum for each width.
static void add_up_widths(struct fields of_precision, double flops_by_width[WIDTH_COUNT])
{
	for (enum width width = 0; width < WIDTH_COUNT; width++) {
		struct fields of_width = field_object(of_precision, width_names[width]);
		flops_by_width[width] = 0;
		for (enum operation operation = 0; of_width.object && operation < OPERATION_COUNT;
		     operation++) {
			double flops;
			field_number_or(of_width, operation_names[operation], &flops, 0);
			flops_by_width[width] += flops;
		}
	}
}

static void flop_split_fields(struct fields fields, struct counts *counts)
{
	struct fields by_precision = field_object(fields, "flops_by_precision");
	struct fields by_width = field_object(fields, "flops_by_width");
	struct fields by_operation = field_object(fields, "flops_by_operation");
	for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
		const char *name = roof_precision_names[precision];
		double *flops = &counts->flops_by_precision[precision];
		double *widths = counts->flops_by_width[precision];
		field_number(by_precision, name, flops);
		if (*flops == 0)
			continue;
		split_fields(by_width, name, *flops, widths, width_names, WIDTH_COUNT);
		struct fields of_precision = field_object(by_operation, name);
		if (!by_width.object && of_precision.object)
			add_up_widths(of_precision, widths);
		for (enum width width = 0; width < WIDTH_COUNT; width++)
			split_fields(of_precision, width_names[width], widths[width],
				     counts->flops_by_operation[precision][width], operation_names,
				     OPERATION_COUNT);
		field_collapse(by_operation, name);
	}
}

static void int_split_fields(struct fields fields, struct counts *counts)
{
	struct fields by_width = field_object(fields, "int_ops_by_width");
	for (enum element element = 0; element < ELEMENT_COUNT; element++) {
		if (fields.writing && counts_int_ops_of_element(counts, element) == 0)
			continue;
		struct fields of_element = field_object(by_width, roof_element_names[element]);
		for (enum width width = WIDTH_128; width < WIDTH_COUNT; width++) {
			double *ops = &counts->int_ops_by_width[element][width];
			if (!fields.writing || *ops != 0)
				field_number_or(of_element, width_names[width], ops,
						by_width.object ? 0 : NAN);
		}
	}
}

static void integer_fields(struct fields fields, struct point *point)
{
	struct counts *counts = &point->counts;
	field_number(fields, "instructions", &counts->instructions);
	field_number(fields, "int_ops", &counts->int_ops);
	if (fields.writing ? counts->int_ops > 0 : counts->int_ops != 0)
		int_split_fields(fields, counts);
	double implied = counts->int_ops == 0 ? 0 : NAN;
	field_number_or(fields, "int_gops", &point->int_gops, implied);
	field_number_or(fields, "int_intensity", &point->int_intensity, implied);
	int kind = (int)arithmetic_of(counts);
	if (fields.writing)
		field_choice(fields, "arithmetic", &kind, arithmetic_names, ARITHMETIC_KIND_COUNT);
}

// A file may give a cache's total without its reads. It then leaves out writes that are 0.
static void traffic_fields(struct fields fields, struct counts *counts)
{
	field_number(fields, "dram_read_bytes", &counts->traffic[LEVEL_DRAM].read);
	field_number(fields, "dram_write_bytes", &counts->traffic[LEVEL_DRAM].written);
	double total = NAN;
	for (int level = LEVEL_L3; level >= LEVEL_L1; level--) {
		struct traffic *traffic = &counts->traffic[level];
		total = traffic->read + traffic->written;
		field_number(fields, cache_keys[level].total, &total);
		field_number_or(fields, cache_keys[level].written, &traffic->written, isnan(total) ? NAN : 0);
		double rest = total < traffic->written ? 0 : total - traffic->written;
		field_number_or(fields, cache_keys[level].read, &traffic->read, rest);
	}
	bool omits_zeros = !isnan(total) && !json_object_get(fields.object, cache_keys[LEVEL_L1].read);
	field_number_or(fields, "nontemporal_bytes", &counts->nontemporal_bytes, omits_zeros ? 0 : NAN);
}

static void roof_fields(struct fields fields, struct point *point)
{
	field_integer(fields, "roof_threads", &point->roof_threads);
	field_number(fields, "peak_gflops", &point->peak_gflops);
	field_number(fields, "peak_int_gops", &point->peak_int_gops);
	field_number(fields, "ridge_intensity", &point->ridge_intensity);
	struct fields resources = field_object(fields, "resources");
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		struct fields use = field_object(resources, point_resource_names[resource]);
		field_number(use, "rate", &point->resources[resource].rate);
		field_number(use, "roof", &point->resources[resource].roof);
		field_number(use, "fraction", &point->resources[resource].fraction);
	}
}

static void verdict_fields(struct fields fields, struct point *point)
{
	field_flag(fields, "borderline", &point->borderline);
	field_choice(fields, "limiter", &point->limiter, point_resource_names, RESOURCE_COUNT);
	field_number(fields, "fraction_of_roof", &point->fraction_of_roof);
	field_number(fields, "gflops", &point->gflops);
	field_number(fields, "roof_gflops", &point->roof_gflops);
	field_number(fields, "intensity", &point->intensity);
	field_flag(fields, "intensity_at_least", &point->intensity_at_least);
	field_flag(fields, "intensity_at_most", &point->intensity_at_most);
	field_number(fields, "core_intensity", &point->core_intensity);
	field_choice(fields, "ridge_side", &point->ridge_side, point_bound_names, BOUND_NEITHER);
	field_number(fields, "working_seconds", &point->counts.working_seconds);
	field_number(fields, "threads", &point->threads);
	if (!fields.writing && !*fields.bad_key && point->limiter == RESOURCE_UNKNOWN &&
	    point->bound != BOUND_UNKNOWN)
		*fields.bad_key = "limiter";
}

// Scripts may count on these keys, so they are written even where they are null.
static void main_fields(struct fields fields, struct point *point)
{
	struct counts *counts = &point->counts;
	field_choice(fields, "bound", &point->bound, point_bound_names, BOUND_COUNT);
	field_estimate(fields, "seconds", "seconds_range", &counts->seconds);
	field_estimate(fields, "flops", "flops_range", &counts->flops);
	if (!fields.writing && !json_object_get(fields.object, "flops_range"))
		counts->flops = exactly(counts->flops.value);
	field_estimate(fields, "dram_bytes", "dram_bytes_range", &counts->dram_bytes);
	causes_fields(fields, counts);
}

void point_fields(struct fields fields, struct point *point, enum point_roofs roofs)
{
	if (!fields.writing)
		*point = (struct point){0};
	main_fields(fields, point);
	fields = fields_omitting_nulls(fields);
	verdict_fields(fields, point);
	flop_split_fields(fields, &point->counts);
	integer_fields(fields, point);
	traffic_fields(fields, &point->counts);
	if (!fields.writing || roofs == WITH_ROOFS)
		roof_fields(fields, point);
}

json_t *point_to_json(const struct point *point)
{
	struct point copy = *point;
	json_t *json = json_object();
	point_fields((struct fields){.object = json, .writing = true}, &copy, WITH_ROOFS);
	return json;
}

const char *point_from_json(const json_t *json, struct point *point)
{
	const char *bad_key = NULL;
	point_fields((struct fields){.object = (json_t *)json, .bad_key = &bad_key}, point, WITH_ROOFS);
	return bad_key;
}

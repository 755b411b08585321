#include <math.h>
#include <string.h>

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
} traffic_keys[LEVEL_COUNT] = {
	{"core_bytes", "core_read_bytes", "core_write_bytes"},
	{"l2_bytes", "l2_read_bytes", "l2_write_bytes"},
	{"l3_bytes", "l3_read_bytes", "l3_write_bytes"},
	{NULL, "dram_read_bytes", "dram_write_bytes"},
};

// Most of the hundred kinds of flop are absent from any one program. So a part is written only under a whole
// that has flops, and is 0 under a whole of 0.
static void split_fields(struct fields fields, const char *key, double whole, double *parts,
			 const char *const names[], int count)
{
	if (whole == 0) {
		for (int i = 0; i < count; i++)
			parts[i] = 0;
		return;
	}
	struct fields split = field_object(fields, key);
	for (int i = 0; i < count; i++)
		field_number(split, names[i], &parts[i]);
	field_collapse(fields, key);
}

static void flop_fields(struct fields fields, struct counts *counts)
{
	field_estimate(fields, "flops", "flops_range", &counts->flops);
	struct fields by_precision = field_object(fields, "flops_by_precision");
	struct fields by_width = field_object(fields, "flops_by_width");
	struct fields by_operation = field_object(fields, "flops_by_operation");
	for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
		const char *name = roof_precision_names[precision];
		double *flops = &counts->flops_by_precision[precision];
		field_number(by_precision, name, flops);
		split_fields(by_width, name, *flops, counts->flops_by_width[precision], width_names,
			     WIDTH_COUNT);

		struct fields of_precision = *flops == 0 ? by_operation : field_object(by_operation, name);
		for (enum width width = 0; width < WIDTH_COUNT; width++)
			split_fields(of_precision, width_names[width],
				     counts->flops_by_width[precision][width],
				     counts->flops_by_operation[precision][width], operation_names,
				     OPERATION_COUNT);
		if (*flops != 0)
			field_collapse(by_operation, name);
	}
}

static void byte_fields(struct fields fields, struct counts *counts)
{
	field_estimate(fields, "dram_bytes", "dram_bytes_range", &counts->dram_bytes);
	for (int level = LEVEL_DRAM; level >= 0; level--) {
		struct traffic *traffic = &counts->traffic[level];
		double total = traffic->read + traffic->written;
		if (traffic_keys[level].total)
			field_number(fields, traffic_keys[level].total, &total);
		field_number(fields, traffic_keys[level].read, &traffic->read);
		field_number(fields, traffic_keys[level].written, &traffic->written);
	}
	field_number(fields, "nontemporal_bytes", &counts->nontemporal_bytes);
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

// A number that the brief form leaves out when it is 0.
static void sparse_number(struct fields fields, const char *key, double *number)
{
	if (fields.writing ? *number != 0 : json_object_get(fields.object, key) != NULL)
		field_number(fields, key, number);
	else
		*number = 0;
}

static void sparse_flag(struct fields fields, const char *key, bool *flag)
{
	if (!fields.writing || *flag)
		field_flag(fields, key, flag);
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
			if (by_width.object)
				sparse_number(of_element, width_names[width], ops);
			else
				*ops = NAN;
		}
	}
}

// The brief form leaves out what follows from `int_ops` being 0 or unknown.
static void integer_fields(struct fields fields, struct point *point, bool is_brief)
{
	struct counts *counts = &point->counts;
	field_number(fields, "instructions", &counts->instructions);
	field_number(fields, "int_ops", &counts->int_ops);
	if (!fields.writing)
		memset(counts->int_ops_by_width, 0, sizeof(counts->int_ops_by_width));
	if (fields.writing ? counts->int_ops > 0 : counts->int_ops != 0)
		int_split_fields(fields, counts);
	if (is_brief && !(counts->int_ops > 0)) {
		point->int_gops = point->int_intensity = counts->int_ops;
	} else {
		field_number(fields, "int_gops", &point->int_gops);
		field_number(fields, "int_intensity", &point->int_intensity);
	}
	int kind = (int)arithmetic_of(counts);
	if (fields.writing)
		field_choice(fields, "arithmetic", &kind, arithmetic_names, ARITHMETIC_KIND_COUNT);
}

static void brief_precision_fields(struct fields of_precision, struct counts *counts,
				   enum precision precision)
{
	for (enum width width = 0; width < WIDTH_COUNT; width++) {
		double *whole = &counts->flops_by_width[precision][width];
		if (of_precision.writing ? *whole == 0
					 : !json_object_get(of_precision.object, width_names[width]))
			continue;
		struct fields of_width = field_object(of_precision, width_names[width]);
		*whole = 0;
		for (enum operation operation = 0; operation < OPERATION_COUNT; operation++) {
			double *flops = &counts->flops_by_operation[precision][width][operation];
			sparse_number(of_width, operation_names[operation], flops);
			*whole += *flops;
		}
	}
}

// When reading, the counts start as all zeros.
static void brief_flop_fields(struct fields fields, struct counts *counts)
{
	if (fields.writing ? counts->flops.low < counts->flops.high
			   : json_object_get(fields.object, "flops_range") != NULL) {
		field_estimate(fields, "flops", "flops_range", &counts->flops);
	} else {
		field_number(fields, "flops", &counts->flops.value);
		counts->flops = exactly(counts->flops.value);
	}
	struct fields by_precision = field_object(fields, "flops_by_precision");
	struct fields by_operation = field_object(fields, "flops_by_operation");
	for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
		const char *name = roof_precision_names[precision];
		field_number(by_precision, name, &counts->flops_by_precision[precision]);
		if (counts->flops_by_precision[precision] == 0)
			continue;
		struct fields of_precision = field_object(by_operation, name);
		if (of_precision.object) {
			brief_precision_fields(of_precision, counts, precision);
			continue;
		}
		for (enum width width = 0; width < WIDTH_COUNT; width++) {
			counts->flops_by_width[precision][width] = NAN;
			for (enum operation operation = 0; operation < OPERATION_COUNT; operation++)
				counts->flops_by_operation[precision][width][operation] = NAN;
		}
	}
}

static void brief_byte_fields(struct fields fields, struct counts *counts)
{
	field_estimate(fields, "dram_bytes", "dram_bytes_range", &counts->dram_bytes);
	field_number(fields, traffic_keys[LEVEL_DRAM].read, &counts->traffic[LEVEL_DRAM].read);
	field_number(fields, traffic_keys[LEVEL_DRAM].written, &counts->traffic[LEVEL_DRAM].written);
	for (int level = LEVEL_L3; level >= 0; level--) {
		struct traffic *traffic = &counts->traffic[level];
		double total = traffic->read + traffic->written;
		field_number(fields, traffic_keys[level].total, &total);
		sparse_number(fields, traffic_keys[level].written, &traffic->written);
		traffic->read = total < traffic->written ? 0 : total - traffic->written;
	}
	sparse_number(fields, "nontemporal_bytes", &counts->nontemporal_bytes);
}

static void verdict_fields(struct fields fields, struct point *point,
			   void (*flag)(struct fields, const char *, bool *))
{
	field_choice(fields, "bound", &point->bound, point_bound_names, BOUND_COUNT);
	flag(fields, "borderline", &point->borderline);
	field_choice(fields, "limiter", &point->limiter, point_resource_names, RESOURCE_COUNT);
	field_number(fields, "fraction_of_roof", &point->fraction_of_roof);
	field_number(fields, "gflops", &point->gflops);
	field_number(fields, "roof_gflops", &point->roof_gflops);
	field_number(fields, "intensity", &point->intensity);
	flag(fields, "intensity_at_least", &point->intensity_at_least);
	flag(fields, "intensity_at_most", &point->intensity_at_most);
	field_number(fields, "core_intensity", &point->core_intensity);
	field_choice(fields, "ridge_side", &point->ridge_side, point_bound_names, BOUND_NEITHER);
	field_estimate(fields, "seconds", "seconds_range", &point->counts.seconds);
	field_number(fields, "working_seconds", &point->counts.working_seconds);
	field_number(fields, "threads", &point->threads);
	causes_fields(fields, &point->counts);
	if (!fields.writing && !*fields.bad_key && point->limiter == RESOURCE_UNKNOWN &&
	    point->bound != BOUND_UNKNOWN)
		*fields.bad_key = "limiter";
}

void point_fields(struct fields fields, struct point *point)
{
	verdict_fields(fields, point, field_flag);
	flop_fields(fields, &point->counts);
	integer_fields(fields, point, false);
	byte_fields(fields, &point->counts);
	roof_fields(fields, point);
}

void point_brief_fields(struct fields fields, struct point *point)
{
	// The brief form has neither key. A baseline's functions have the second, and what they leave out is
	// unknown, not 0.
	if (!fields.writing && (json_object_get(fields.object, "resources") ||
				json_object_get(fields.object, traffic_keys[LEVEL_L1].read))) {
		point_fields(fields, point);
		return;
	}
	if (!fields.writing)
		*point = (struct point){0};
	verdict_fields(fields, point, sparse_flag);
	brief_flop_fields(fields, &point->counts);
	integer_fields(fields, point, true);
	brief_byte_fields(fields, &point->counts);
}

json_t *point_to_json(const struct point *point)
{
	struct point copy = *point;
	json_t *json = json_object();
	point_fields((struct fields){.object = json, .writing = true}, &copy);
	return json;
}

const char *point_from_json(const json_t *json, struct point *point)
{
	const char *bad_key = NULL;
	*point = (struct point){0};
	point_fields((struct fields){.object = (json_t *)json, .bad_key = &bad_key}, point);
	return bad_key;
}

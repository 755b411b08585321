#include "model/sweep.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "util/jsonio.h"
#include "util/util.h"

void sweep_add(struct sweep *sweep, const struct roofs *roofs, int threads, enum width width, int multiplies,
	       double gb_per_s)
{
	struct counts element;
	counts_init(&element);
	element.traffic[LEVEL_DRAM] = (struct traffic){SWEEP_READ_BYTES, SWEEP_WRITTEN_BYTES};
	element.nontemporal_bytes = 0;

	double intensity = (double)multiplies / (SWEEP_READ_BYTES + SWEEP_WRITTEN_BYTES);
	double memory_roof = intensity * roofs_matching_gb_per_s(roofs, threads, LEVEL_DRAM, &element);
	double compute_roof = roofs_gflops(roofs, threads, PRECISION_FP64, width, MIX_MUL);

	sweep->points = xreallocarray(sweep->points, sweep->count + 1, sizeof(*sweep->points));
	sweep->points[sweep->count++] = (struct sweep_point){
		.threads = threads,
		.multiplies = multiplies,
		.intensity = intensity,
		.core_intensity = (double)multiplies / SWEEP_CORE_BYTES,
		.gflops = gb_per_s * intensity,
		.gb_per_s = gb_per_s,
		.roof_gflops = fmin(memory_roof, compute_roof),
		.memory_bound = memory_roof < compute_roof,
	};
}

json_t *sweep_to_json(const struct sweep *sweep)
{
	json_t *rows = json_array();
	for (size_t i = 0; i < sweep->count; i++) {
		const struct sweep_point *point = &sweep->points[i];
		json_t *row =
			json_pack("{si si}", "threads", point->threads, "multiplies", point->multiplies);
		json_object_set_new(row, "intensity", jsonio_number(point->intensity));
		json_object_set_new(row, "core_intensity", jsonio_number(point->core_intensity));
		json_object_set_new(row, "gflops", jsonio_number(point->gflops));
		json_object_set_new(row, "gb_per_s", jsonio_number(point->gb_per_s));
		json_object_set_new(row, "roof_gflops", jsonio_number(point->roof_gflops));
		json_object_set_new(row, "fraction_of_roof",
				    jsonio_number(point->gflops / point->roof_gflops));
		json_object_set_new(row, "bound", json_string(point->memory_bound ? "memory" : "compute"));
		json_array_append_new(rows, row);
	}
	return rows;
}

static bool point_from_row(const json_t *row, struct sweep_point *point)
{
	double threads, multiplies;
	const char *bound;
	if (json_unpack((json_t *)row, "{sF sF sF sF sF sF ss}", "threads", &threads, "multiplies",
			&multiplies, "intensity", &point->intensity, "core_intensity", &point->core_intensity,
			"gflops", &point->gflops, "gb_per_s", &point->gb_per_s, "bound", &bound) < 0 ||
	    threads < 1 || threads > INT_MAX || multiplies < 1 || multiplies > INT_MAX)
		return false;
	point->threads = (int)threads;
	point->multiplies = (int)multiplies;
	point->roof_gflops = jsonio_number_value(json_object_get(row, "roof_gflops"));
	point->memory_bound = strcasecmp(bound, "memory") == 0;
	return point->intensity > 0 && point->gflops > 0 && !(point->roof_gflops <= 0);
}

bool sweep_from_json(const json_t *json, struct sweep *sweep)
{
	*sweep = (struct sweep){0};
	if (!json_is_array(json))
		return !json || json_is_null(json);
	sweep->points = xcalloc(json_array_size(json) + 1, sizeof(*sweep->points));
	for (; sweep->count < json_array_size(json); sweep->count++)
		if (!point_from_row(json_array_get(json, sweep->count), &sweep->points[sweep->count]))
			return false;
	return true;
}

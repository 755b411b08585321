#include "model/sweep.h"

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

bool sweep_from_json(const json_t *json, struct sweep *sweep)
{
	*sweep = (struct sweep){0};
	if (!json_is_array(json))
		return !json || json_is_null(json);
	sweep->points = xcalloc(json_array_size(json) + 1, sizeof(*sweep->points));
	for (; sweep->count < json_array_size(json); sweep->count++) {
		struct sweep_point *point = &sweep->points[sweep->count];
		json_t *row = json_array_get(json, sweep->count);
		const char *bound;
		if (json_unpack(row, "{si si sF sF sF sF ss}", "threads", &point->threads, "multiplies",
				&point->multiplies, "intensity", &point->intensity, "core_intensity",
				&point->core_intensity, "gflops", &point->gflops, "gb_per_s",
				&point->gb_per_s, "bound", &bound) < 0)
			return false;
		point->roof_gflops = jsonio_number_value(json_object_get(row, "roof_gflops"));
		point->memory_bound = strcmp(bound, "memory") == 0;
		if (point->threads < 1 || point->multiplies < 1 ||
		    !(point->intensity > 0 && point->gflops > 0))
			return false;
	}
	return true;
}

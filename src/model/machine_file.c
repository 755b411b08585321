#include "model/machine_file.h"

#include <math.h>
#include <stdlib.h>

#include "util/jsonio.h"
#include "util/util.h"

struct attainable machine_file_attainable(const struct machine_file *file)
{
	int threads = roofs_most_threads(&file->roofs);
	struct attainable limit = {.gflops = NAN,
				   .peak_gflops = roofs_peak_gflops(&file->roofs, threads, PRECISION_FP64),
				   .gb_per_s = roofs_peak_gb_per_s(&file->roofs, threads, LEVEL_DRAM)};
	double fed = limit.gb_per_s * file->intensity;
	if (!isnan(fed)) {
		limit.gflops = fmin(limit.peak_gflops, fed);
		limit.bound = fed < limit.peak_gflops ? "memory" : "compute";
	}
	return limit;
}

static json_t *attainable_to_json(const struct machine_file *file)
{
	struct attainable limit = machine_file_attainable(file);
	return json_pack(
		"{so so so so so}", "peak_gflops", jsonio_number(limit.peak_gflops), "attainable_gflops",
		jsonio_number(limit.gflops), "intensity", jsonio_number(file->intensity), "ridge_intensity",
		jsonio_number(limit.peak_gflops / limit.gb_per_s), "bound", jsonio_string(limit.bound));
}

json_t *machine_file_to_json(const struct machine_file *file)
{
	json_t *json = file->roofs.on_paper ? attainable_to_json(file) : json_object();
	json_object_update_new(json, roofs_to_json(&file->roofs));
	if (file->sweep.count > 0)
		json_object_set_new(json, "sweep", sweep_to_json(&file->sweep));
	return json;
}

char *machine_file_from_json(const json_t *json, struct machine_file *file)
{
	*file = (struct machine_file){.intensity = jsonio_number_value(json_object_get(json, "intensity"))};
	if (file->intensity < 0)
		return xstrdup("its \"intensity\" is negative");
	char *problem = roofs_from_json(json, &file->roofs);
	if (problem || sweep_from_json(json_object_get(json, "sweep"), &file->sweep))
		return problem;
	machine_file_release(file);
	return xstrdup("its \"sweep\" is not a list of measured kernels");
}

void machine_file_release(struct machine_file *file)
{
	roofs_release(&file->roofs);
	free(file->sweep.points);
	*file = (struct machine_file){.intensity = NAN};
}

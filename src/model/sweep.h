// Kernels of rising intensity, A = B * C * ... * C on doubles in DRAM, each beside its roof.
#pragma once

#include "model/roofs.h"

// For each element the core loads two doubles and stores one. The store fetches its line first.
enum { SWEEP_CORE_BYTES = 24, SWEEP_READ_BYTES = 24, SWEEP_WRITTEN_BYTES = 8 };

struct sweep_point {
	int threads, multiplies;
	double intensity, core_intensity, gflops, gb_per_s;
	double roof_gflops;
	bool memory_bound;
};

struct sweep {
	struct sweep_point *points; // the caller frees them
	size_t count;
};

// Adds a kernel that moved `gb_per_s` on vectors of this width.
void sweep_add(struct sweep *sweep, const struct roofs *roofs, int threads, enum width width, int multiplies,
	       double gb_per_s);

json_t *sweep_to_json(const struct sweep *sweep);
// NULL and null are an empty sweep. The caller frees the points even if it fails.
bool sweep_from_json(const json_t *json, struct sweep *sweep);

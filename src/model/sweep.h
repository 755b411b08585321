// Kernels of rising intensity, A = B * C * ... * C on doubles in DRAM, each beside its roof.
#pragma once

#include "model/roofs.h"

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

// Adds a kernel that ran at `gflops` on vectors of this width.
void sweep_add(struct sweep *sweep, const struct roofs *roofs, int threads, enum width width, int multiplies,
	       double gflops);

json_t *sweep_to_json(const struct sweep *sweep);

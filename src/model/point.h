// Counts placed under a machine's roofs, and the verdict that follows. NAN means "unknown".
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "model/counts.h"
#include "model/fields.h"
#include "model/roofs.h"

// What can limit a program: the memory levels, in the order of `enum level`, and arithmetic.
enum resource {
	RESOURCE_UNKNOWN = -1,
	RESOURCE_L1,
	RESOURCE_L2,
	RESOURCE_L3,
	RESOURCE_DRAM,
	RESOURCE_FP,
	RESOURCE_INT,
	RESOURCE_COUNT
};

enum bound { BOUND_UNKNOWN = -1, BOUND_MEMORY, BOUND_COMPUTE, BOUND_NEITHER, BOUND_COUNT };

// The names in files and gates: "dram", "memory".
extern const char *const point_resource_names[RESOURCE_COUNT];
extern const char *const point_bound_names[BOUND_COUNT];

static inline bool resource_is_arithmetic(enum resource resource)
{
	return resource == RESOURCE_FP || resource == RESOURCE_INT;
}

// In GFlop/s or GOp/s for arithmetic, and in GB/s for a level.
struct resource_use {
	double rate;
	double roof;     // the one that matches the point
	double fraction; // the time that the resource needs at its roof, over the point's time
};

struct point {
	struct counts counts;
	double threads;
	int roof_threads;
	double gflops, intensity, core_intensity;
	bool intensity_at_least; // no DRAM traffic was seen
	bool intensity_at_most;  // DRAM writes were not counted
	double int_gops, int_intensity;

	struct resource_use resources[RESOURCE_COUNT];
	double peak_gflops;   // of the best code in the point's main precision
	double peak_int_gops; // likewise in its main element; unknown without integer work
	double ridge_intensity;
	enum bound ridge_side; // on the integer roofline for integer work

	enum resource limiter;
	double fraction_of_roof, roof_gflops;
	enum bound bound;
	// Whether the bound could be another. With a model, perfect memory and a perfect core save about the
	// same. Without one, the ranges of the time and bytes, or uncounted traffic, allow another bound.
	bool borderline;
};

// The thread count whose roofs apply to these counts.
int point_roof_threads(const struct counts *counts);

// With `incomplete`, part of the work is missing from the counts.
struct point point_place(const struct counts *counts, bool incomplete, const struct roofs *roofs);

// Gives the bound `neither` to a point that has no bound, if the kernel and waiting took most of its wall
// time. `share` is the part that they took.
void point_allow_for_time_outside(struct point *point, double share);

// Whether its bound comes from the model of the core, and not from the roofline.
bool point_is_judged_by_model(const struct point *point);
// Whether its widths were not counted, and it would be near its roof if it were scalar.
bool point_may_be_scalar_bound(const struct point *point, const struct roofs *roofs);

// Whether a cache whose traffic was not counted could be the real limiter.
bool point_may_hide_cache_limit(const struct point *point);

// The precision or width with the most flops, or -1 where that is unknown or there are none.
int point_main_precision(const struct counts *counts);
int point_main_width(const struct counts *counts);
// Likewise for integer operations.
int point_main_element(const struct counts *counts);
int point_main_int_width(const struct counts *counts);
// The flops that are known to be of this width.
double point_flops_of_width(const struct counts *counts, enum width width);

// The roofs that match a point follow from its counts and the machine, and would double the size of a long
// list of points. A point that is read without them has -1 `roof_threads`; see parts_restore_roofs().
enum point_roofs { WITH_ROOFS, WITHOUT_ROOFS };

void point_fields(struct fields fields, struct point *point, enum point_roofs roofs);
json_t *point_to_json(const struct point *point);
// Returns NULL, or the key whose value is wrong. A missing key is unknown.
const char *point_from_json(const json_t *json, struct point *point);

// Whether it passes its roof by more than noise in times and roofs can explain.
bool point_is_well_above_roof(const struct point *point);
// Whether it is borderline, or well above its roof.
bool point_is_in_doubt(const struct point *point);

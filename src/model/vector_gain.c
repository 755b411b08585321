#include "model/vector_gain.h"

#include <math.h>

#include "model/arithmetic.h"

enum width vector_widest(const struct point *point, const struct roofs *roofs)
{
	int precision = point_main_precision(&point->counts);
	enum width width = WIDTH_512;
	while (width > WIDTH_SCALAR &&
	       isnan(roofs_gflops_of_width(roofs, point->roof_threads,
					   precision < 0 ? PRECISION_FP64 : precision, width)))
		width--;
	return width;
}

static void move_flops(double *from, double *to)
{
	if (*from > 0) {
		*to = fmax(*to, 0) + *from;
		*from = 0;
	}
}

static void fuse(double flops[OPERATION_COUNT])
{
	double pairs = fmin(flops[OPERATION_ADD], flops[OPERATION_MUL]);
	flops[OPERATION_ADD] -= pairs;
	flops[OPERATION_MUL] -= pairs;
	flops[OPERATION_FMA] += 2 * pairs;
}

static double gain_from_integer_vectors(const struct point *point, const struct roofs *roofs)
{
	enum width widest = vector_widest(point, roofs);
	struct counts best = point->counts;
	for (enum element element = 0; element < ELEMENT_COUNT; element++)
		for (enum width width = 0; width < widest; width++)
			move_flops(&best.int_ops_by_width[element][width],
				   &best.int_ops_by_width[element][widest]);
	return roofs_matching_int_gops(roofs, point->roof_threads, &best) /
	       point->resources[RESOURCE_INT].roof;
}

int vector_main_width(const struct point *point)
{
	return arithmetic_of(&point->counts) == ARITHMETIC_INT ? point_main_int_width(&point->counts)
							       : point_main_width(&point->counts);
}

double vector_gain(const struct point *point, const struct roofs *roofs)
{
	if (arithmetic_of(&point->counts) == ARITHMETIC_INT)
		return gain_from_integer_vectors(point, roofs);
	enum width widest = vector_widest(point, roofs);
	struct counts best = point->counts;
	for (enum precision precision = 0; precision < PRECISION_FP80; precision++) {
		for (enum width width = 0; width < widest; width++) {
			move_flops(&best.flops_by_width[precision][width],
				   &best.flops_by_width[precision][widest]);
			for (enum operation operation = 0; operation < OPERATION_COUNT; operation++)
				move_flops(&best.flops_by_operation[precision][width][operation],
					   &best.flops_by_operation[precision][widest][operation]);
		}
	}
	double unfused = roofs_matching_gflops(roofs, point->roof_threads, &best);
	for (enum precision precision = 0; precision < PRECISION_FP80; precision++)
		if (roofs_gflops(roofs, point->roof_threads, precision, widest, MIX_FMA) > 0)
			fuse(best.flops_by_operation[precision][widest]);
	return fmax(unfused, roofs_matching_gflops(roofs, point->roof_threads, &best)) /
	       point->resources[RESOURCE_FP].roof;
}

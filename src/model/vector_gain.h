// What wider vectors could do for a point's own operations, by the machine's roofs.
#pragma once

#include "model/point.h"

// The widest vectors for which there is a roof. AMX tiles do not count, since they need another algorithm.
enum width vector_widest(const struct point *point, const struct roofs *roofs);
// The width with most of its flops, or of its integer operations if it is integer work; -1 if unknown.
int vector_main_width(const struct point *point);
// The factor by which the roof would rise if the same operations used the widest vectors, and FMA where they
// can. The ratio to the peak would overstate it: divisions stay slow, and the peak may need additions that
// the code does not have.
double vector_gain(const struct point *point, const struct roofs *roofs);

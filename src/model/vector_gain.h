// What wider vectors could do for a point's own operations, by the machine's roofs.
#pragma once

#include "model/point.h"

// The widest vectors for which there is a roof. Tiles take another algorithm.
enum width vector_widest(const struct point *point, const struct roofs *roofs);
// The width with most of its flops, or of its integer operations if it is integer work; -1 if unknown.
int vector_main_width(const struct point *point);
// How much higher the roof is for the same operations, as the best compiler could write them. The peak is no
// measure of that: divisions stay slow, and it may take more additions than the code has.
double vector_gain(const struct point *point, const struct roofs *roofs);

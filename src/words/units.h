// What reports call each level of memory and each kind of arithmetic.
#pragma once

#include "model/position.h"

extern const char *const level_titles[LEVEL_COUNT];

struct units {
	const char *amount, *rate, *intensity; // "Flop", "GFlop/s", "Flop/Byte"
	const char *plural;                    // "flops"
};

struct units units_of(enum arithmetic_kind kind);
struct units units_of_point(const struct point *point);

// A table has the units of the whole. In it a point is shown by its own arithmetic, if it has any.
enum arithmetic_kind units_kind_in_table(const struct point *point, const struct point *whole);
// "in ops" for a point whose units are not the table's, or else NULL.
const char *units_remark(const struct point *point, const struct point *whole);

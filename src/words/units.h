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

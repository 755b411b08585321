// What people read in a row that has a point, in whichever output. An unknown has an empty text.
#pragma once

#include "model/position.h"
#include "report/table.h"
#include "words/figure.h"

struct cell {
	double value; // to sort by
	struct figure text;
};

struct cell cell_of(struct figure (*format)(double), double value);

// A table has the units of the total. A row with arithmetic of another kind is shown in its own.
enum arithmetic_kind row_arithmetic(const struct table_row *row);
// "GOp/s" for such a row, and otherwise NULL.
const char *row_own_unit(const struct table_row *row);

struct cell cell_rate(const struct table_row *row);
// With the row's own unit, if it has one.
struct cell cell_rate_with_unit(const struct table_row *row);
struct cell cell_intensity(const struct table_row *row, enum level level);
struct cell cell_bandwidth(const struct table_row *row, enum level level);
struct cell cell_bytes(const struct table_row *row, enum level level);

// "memory", "compute", "kernel" or "neither".
const char *row_bound(const struct table_row *row);
// The same with what qualifies it: "memory (L2), uncertain".
struct figure row_bound_in_full(const struct table_row *row);
// The largest cause of that bound, or "several".
struct figure row_cause(const struct table_row *row);

// Flops or integer operations for each byte that a level served: INFINITY for a cache that served none.
double intensity_at_level(const struct point *point, enum arithmetic_kind kind, enum level level);

// A result as rows. The text, CSV, Markdown, the plots and the page all choose from these, and cells.h has
// the figures that people read in them.
#pragma once

#include "model/result.h"

enum row_kind {
	ROW_TOTAL,
	ROW_FUNCTION,
	ROW_LOOP,
	ROW_REGION,
	ROW_NODE,
	ROW_THREAD,
	ROW_CALLER,
	ROW_LINE,
	ROW_ARRAY,
	ROW_CALL, // one place in the call stacks
	ROW_KIND_COUNT
};

extern const char *const row_kind_names[ROW_KIND_COUNT];

// It points into the result. Unknown is NULL, 0 or NAN, and the texts are the user's.
struct table_row {
	const struct result *result;
	enum row_kind kind;
	size_t index;     // in the result's list of its kind, or among its function's loops
	const char *name; // for a line, that of its function; for a loop, that of the one it was inlined from
	const char *module, *file;
	int line;
	const struct point *point;   // threads, arrays and calls have none
	double share;                // of the run's time, or for an array of its DRAM traffic
	const struct part *part;     // of a function, loop, region, caller or line
	const struct part *function; // that a loop is in
};

// Loops are not counted or indexed here, since each belongs to a function.
size_t row_count(const struct result *result, enum row_kind kind);
struct table_row row_at(const struct result *result, enum row_kind kind, size_t index);
struct table_row row_of_loop(const struct table_row *function, size_t index);
// Like the total's row, for the point that result_headline() gives.
struct table_row row_of_headline(const struct result *result, const struct point *point, const char *name);

// All zeros is an empty list.
struct table_rows {
	struct table_row *items;
	size_t count;
};

void rows_add(struct table_rows *rows, struct table_row row);

// What links a row to its dot, and to other rows, on a page of several subjects.
struct row_id {
	char text[48];
};

struct row_id row_id(size_t subject, struct table_row row);

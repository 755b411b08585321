// A result's points as the rows of a table, for CSV, Markdown and HTML.
#pragma once

#include "model/result.h"
#include "words/figure.h"

enum entry_kind {
	ENTRY_TOTAL,
	ENTRY_FUNCTION,
	ENTRY_LOOP,
	ENTRY_REGION,
	ENTRY_NODE,
	ENTRY_THREAD,
	ENTRY_CALLER,
	ENTRY_LINE,
	ENTRY_ARRAY
};

extern const char *const entry_kind_names[];

// Unknown is NULL, -1 or NAN. The texts are the user's.
struct entry {
	enum entry_kind kind;
	size_t index;     // in the result's list of its kind; for a loop, that of its function
	const char *name; // for a loop, that of its function
	const char *inlined, *module, *file;
	int line;
	double calls, share;
	const struct point *point;
	const struct point *whole; // which gives a table its units
	const struct array *array; // with ENTRY_ARRAY
};

// Visits the total, the longest `most` functions with as many loops in all, and as many regions and nodes.
typedef void entry_visitor(const struct entry *entry, void *context);
void entries_visit(const struct result *result, size_t most, entry_visitor *visit, void *context);

// Visits all callers and lines. A line has the name of its function.
void entries_visit_calls(const struct result *result, entry_visitor *visit, void *context);

// "And 12 more functions.", or NULL if a visit left out none. The caller frees it.
char *entries_left_out(const struct result *result, size_t most);

// "solver.c:41", or else the module; NULL if neither is known. The caller frees it.
char *entry_place(const struct entry *entry);

// As people read them; empty if unknown.
// In the units of the table, or in its own with a remark.
struct figure entry_rate(const struct entry *entry, double *value);
struct figure entry_intensity(const struct entry *entry, enum level level, double *value);
struct figure entry_bound(const struct entry *entry);
struct figure figure_if_known(struct figure (*format)(double), double value);

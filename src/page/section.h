// What the files that write one result's part of the page share.
//
// Whatever stands for a part of the run (a row, a dot, a step of the timeline) has that part's id in
// `data-part`, and the ids of related parts in `data-links`. The script makes each link work both ways.
#pragma once

#include "page/markup.h"
#include "page/sources.h"
#include "report/cells.h"
#include "report/subject.h"
#include "report/summary.h"

// No table has more parts of one kind.
enum { MOST_ROWS = MOST_LABELLED_FUNCTIONS };
// A loop, line or call needs this share of the run's time to get a row, and an array this share of its
// traffic.
#define LEAST_ROW_SHARE 0.002

struct section {
	FILE *out;
	const struct result *result;
	const struct subject *subject;
	size_t index; // among the subjects
	struct summary summary;
	struct bottlenecks bottlenecks;
	struct sources sources;
};

// ids.c. An id is empty if that part has no row.
struct row_id id_of_row(const struct section *section, enum row_kind kind, size_t index);
struct row_id id_of_function(const struct section *section, const char *name);
struct row_id id_of_loop(const struct section *section, struct table_row loop);
struct row_id id_of_line(const struct section *section, const char *file, int line);
bool has_row(struct table_row row);

// overview.c: the verdict, the tips and the timeline.
void put_overview(const struct section *section);
// timeline.c
void put_timeline(const struct section *section);

// tables.c: the tabs, with a table in each.
void put_tables(const struct section *section);

// rows.c
// What the page shows of a row besides its cells. All but the name may be NULL.
struct row_markup {
	const char *name;      // short
	const char *remark;    // under the name
	const char *full_name; // shown, with the path, when the row is opened
	const char *links;     // ids, with spaces between them
	int depth;             // in a tree
	bool has_children;     // which can be folded away
	const struct source_line *source;
};

// The first heading is that of the names. The list ends with NULL.
void start_table(FILE *out, const char *class, bool is_sortable, const char *const headings[]);
// A row is a <tbody>, so that its source and details stay with it. Cells go after start_row(), and details
// after start_details().
void start_row(const struct section *section, const struct table_row *row, const struct row_markup *markup);
void start_details(FILE *out, const struct table_row *row, const struct row_markup *markup);
void end_row(FILE *out);

// point_rows.c: the table of rows that have a point.
void start_point_table(const struct section *section, const char *heading);
void put_point_row(const struct section *section, struct table_row row, struct row_markup markup);
void put_limit_cell(FILE *out, const struct table_row *row);

// causes.c
void put_cause_bars(FILE *out, const struct point *point);
// Each cause with its evidence and remedy, and the ceiling that holds the point down.
void put_causes(const struct section *section, const struct table_row *row);
void put_ceiling_data(const struct section *section, const struct point *point);

// arrays.c
void put_arrays(const struct section *section);
// The ids of the arrays that have much of the point's DRAM traffic, for the caller to free. It may be NULL.
char *links_to_arrays(const struct section *section, const struct point *point);

// call_tree.c
void put_call_tree(const struct section *section);

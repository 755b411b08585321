// What a plot keeps of one result or machine, so that several can be drawn together after each is gone.
#pragma once

#include "model/machine_file.h"
#include "model/result.h"

enum mark_kind { MARK_WHOLE, MARK_FUNCTION, MARK_REGION, MARK_LINE };

struct mark {
	enum mark_kind kind;
	size_t index;   // in the result's list of its kind
	char *name;     // the user's text, without parameters
	char *identity; // see part_identity(); empty for the whole
	double share;   // of the run's time
	struct point point;
};

// What links a dot to its row on a page.
struct mark_id {
	char text[24];
};

struct mark_id mark_id(size_t subject, enum mark_kind kind, size_t index);

struct subject {
	char *path;    // of the saved file, or NULL
	char *name;    // what to call it among others
	char *title;   // and on its own
	char *program; // NULL for a machine
	char *verdict;
	const char *source; // of the counts
	bool other_machine;
	struct machine_file machine;
	// None for a machine. Else the point that reports lead with, then the longest functions and regions.
	struct mark *marks;
	size_t mark_count;
	// Likewise with the user's hot lines, which a page can plot instead.
	struct mark *line_marks;
	size_t line_mark_count;
};

struct subjects {
	struct subject *items;
	size_t count;
};

// `path` is that of the saved file, or NULL.
void subjects_add_result(struct subjects *subjects, const struct result *result, const char *path);
void subjects_add_machine(struct subjects *subjects, const struct machine_file *machine, const char *path);
// A heading for them all, for the caller to free.
char *subjects_title(const struct subjects *subjects);
void subjects_release(struct subjects *subjects);

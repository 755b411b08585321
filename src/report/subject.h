// The results and machines that a plot or a page shows together.
#pragma once

#include "model/machine_file.h"
#include "report/table.h"

// No page has rows for more, and no plot has dots for as many.
enum { MOST_LABELLED_FUNCTIONS = 1000 };

// It points into its result or its machine, which must outlive it.
struct subject {
	const char *path;            // of the saved file, or NULL
	char *name;                  // what to call it among others
	char *title;                 // what to call it on its own
	struct machine_file machine; // for a result, only the roofs

	// A machine has none of these.
	const struct result *result;
	char *verdict;
	struct point *headline; // the point that reports lead with
	const char *headline_name;
	char **labels; // of the longest functions, as function_label() gives them; it ends with NULL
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

// Overloads, and instances of one template, have one label. This is the word in which the function's name
// differs from that of its closest namesake, or NULL if it has none. The caller frees it.
char *subject_distinction(const struct subject *subject, size_t function);

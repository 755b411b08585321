// What reports say of a result, in words. Everything is printable text.
#pragma once

#include <stddef.h>

#include "model/findings.h"

struct summary_row {
	const char *label;
	char *text;
	// As in struct tip, for a row that is one, and otherwise zeros. The page links a tip to its place.
	double seconds;
	struct finding finding;
	const char *title;
};

struct summary {
	char *title;              // the command, and how it ended
	char *headline;           // whole lines
	struct summary_row *rows; // the figures, the notes, and from `first_advice` on, what to try next
	size_t row_count, first_advice;
};

struct summary summary_of(const struct result *result);
void summary_release(struct summary *summary);

// Rows of the brief report, for a focused result. They leave `text` NULL if there is nothing to say.
void describe_run(char **text, const struct result *result);
void describe_peak(char **text, const struct result *result);

// The headline as one line, for the caller to free.
char *summary_verdict(const struct summary *summary);

void summary_add_row(struct summary *summary, const char *label, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

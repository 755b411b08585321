// What reports say of a result, in words. Everything is printable text.
#pragma once

#include <stddef.h>

#include "model/bottlenecks.h"

// A figure, a note or a tip, with its label: "Speed", "Note", "Try next".
struct summary_item {
	const char *label;
	char *text;
	// A tip has these, as in struct tip, so that the page can link it to its place.
	double seconds;
	struct bottleneck bottleneck;
	const char *title;
};

struct summary {
	char *title;                // the command, and how it ended
	char *headline;             // whole lines
	struct summary_item *items; // the figures, then the notes, and from `first_tip` on the tips
	size_t count, first_tip;
};

struct summary summary_of(const struct result *result);
void summary_release(struct summary *summary);

// The brief report's "Run" and "Peak", for a result from result_focus(). They leave `text` NULL if there is
// nothing to say.
void describe_run(char **text, const struct result *result);
void describe_peak(char **text, const struct result *result);

void summary_add(struct summary *summary, const char *label, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

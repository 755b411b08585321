// The text of the user's hot lines. Nothing else of any file gets into a page.
#pragma once

#include "model/result.h"

struct source_line {
	char *text;
	const char *why_missing; // shown where there is no text
};

// Each item is for the result's line of the same index. The hot lines come first, and only they have one.
struct sources {
	struct source_line *items;
	size_t count;
	bool are_omitted;
};

// A line is read only from a file that has the checksum which the run saved. So a file that was edited since,
// or that a result from elsewhere merely names, stays out.
struct sources sources_read(const struct result *result, bool omit);
void sources_release(struct sources *sources);

// What the page says of the source that it holds.
const char *sources_statement(const struct sources *sources);

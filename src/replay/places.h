// Where a loop's instructions are in the source. The texts are lasting.
#pragma once

#include "records/code.h"
#include "replay/excerpt.h"

struct loop_source {
	const char *function, *producer;
	struct source *source; // or NULL
	const struct code *code;
};

struct site_place {
	const char *file; // or NULL
	int line;
};

// Without `code`, there are no names and lines.
struct loop_source loop_source_open(const struct replayed_loop *loop, const struct code *code);
struct site_place loop_source_place(const struct loop_source *source, uint64_t address);
const char *site_text(const struct site *site);

// A gate, such as "dram_bytes(sweep) <= baseline + 5%", and its parser. docs/gates.md has the syntax.
#pragma once

#include <stdbool.h>

#include "gate/metric.h"

// A bit for each order of value and limit that passes.
enum relation { PASS_BELOW = 1, PASS_EQUAL = 2, PASS_ABOVE = 4 };

struct gate {
	char *text; // as written, without any comment
	const struct metric *metric;
	char *part; // the name or glob of functions or regions; NULL for the total
	unsigned relation;
	// The limit is `offset`, plus `factor` times the baseline's value if the gate uses that.
	bool uses_baseline;
	double factor, offset;
};

// Fills in `gate` and returns NULL, or leaves it empty and returns what is wrong, for the caller to free.
char *gate_parse(const char *text, struct gate *gate);
void gate_release(struct gate *gate);

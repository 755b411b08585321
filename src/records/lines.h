// Charges each row to the innermost line of the user's own code on its stack.
#pragma once

#include "records/sampled_group.h"
#include "records/stack.h"

// Starts as all zeros.
struct lines {
	struct own_line **items;
	size_t count;
	json_t *places;
};

// Add each function's rows together. A row with no such line is left out.
void lines_add(struct lines *lines, const struct sampled_row *sampled, const struct stack *stack);
// The measurement has its total.
void lines_describe(struct measurement *measurement, const struct lines *lines,
		    const struct run_facts *facts);
void lines_release(struct lines *lines);

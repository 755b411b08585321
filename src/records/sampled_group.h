// A group of rows that were chosen by their call paths. Its flops are exact where it has all of a function's
// or none, and otherwise have the error of the samples that split that function.
#pragma once

#include "records/estimate.h"

// Starts as all zeros.
struct sampled_group {
	struct group group;
	double flop_variance; // from the functions before the latest
	uint32_t function;
	double doubt, function_doubt; // of its rows in that function, and of all the function's rows
};

struct sampled_row {
	const struct row *row;
	const struct run_facts *facts;
	double function_doubt;
};

// Add each function's rows together.
void sampled_group_add(struct sampled_group *group, const struct sampled_row *sampled);
struct counts sampled_group_estimate(const struct sampled_group *group, const struct run_facts *facts);

// --function and --region, which make a part of the program the headline of its reports.
#pragma once

#include "model/result.h"

// The names or globs as typed; NULL where the option was not given.
struct headline_options {
	const char *function, *region;
};

#define HEADLINE_OPTIONS_HELP                                                          \
	"  --function NAME   judge this function, not the whole; NAME may be a glob\n" \
	"  --region NAME     likewise for a region that the program marks\n"

// These return -1 after a message.
int headline_check(struct headline_options options);
// Leaves the result as it was if no part matches.
int headline_apply(struct headline_options options, struct result *result);

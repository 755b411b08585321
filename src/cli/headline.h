// --function and --region, which make a part of the program the headline of its reports.
#pragma once

#include "model/result.h"

// The names or globs as typed; NULL where the option was not given.
struct headline_options {
	const char *function, *region;
};

#define HEADLINE_OPTIONS_HELP                                                             \
	"  --function NAME   judge this function with its callees, not the whole; NAME\n" \
	"                    may be a glob, and self:NAME leaves out the callees\n"       \
	"  --region NAME     likewise for a region that the program marks\n"

// These return -1 after a message.
int headline_check(struct headline_options options);
// Leaves the result as it was if no part matches.
int headline_apply(struct headline_options options, struct result *result);

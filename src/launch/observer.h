// Lets hardware counters watch a run that another backend launches.
#pragma once

#include "launch/launch.h"

struct observer {
	void *context;
	// These two are as in struct launch_hooks.
	int (*attach)(void *context, pid_t child);
	void (*begin)(void *context, const struct process_tree *tree);
	// Fills in `measurement->joint`. Call it as soon as the stretch is over, since counters on the memory
	// controllers also see what rlprof does next.
	void (*measure)(void *context, const struct launch_outcome *outcome, struct measurement *measurement);
};

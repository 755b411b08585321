// The time and resources that the program has used since its stretch began, while it still runs.
#pragma once

#include "launch/launch.h"

struct usage_meter {
	const struct launch_hooks *hooks;
	struct process_tree tree;
	double started; // on the monotonic clock
	struct rusage usage_at_start;
};

// Call just before the program starts. `helper` is a child of rlprof's that is no part of it.
struct usage_meter meter_start(const struct launch_hooks *hooks, pid_t program, pid_t helper);
void meter_release(struct usage_meter *meter);

struct rusage meter_usage(const struct usage_meter *meter);
// Sets the usage and the wall time.
void meter_read(const struct usage_meter *meter, struct launch_outcome *outcome);

// Runs a plan's benchmarks on its threads, which are bound to their CPUs and first to touch their buffers.
#pragma once

#include "machine/plan.h"

struct rate_sample {
	double rate;      // of all threads together, per second, in what the benchmark counts
	double cpu_share; // the share of the sample in which the threads had their CPUs
};

struct benchmark_visit {
	bool wanted;
	struct rate_sample samples[SAMPLES_PER_VISIT];
};

struct team;

// NULL, with errno set, if there is no memory for the buffers. The plan must outlive the team.
struct team *team_create(const struct benchmark_plan *plan);
void team_free(struct team *team);

// Makes the wanted visits, given one for each benchmark. False, with errno set, if the threads cannot start.
bool team_run(struct team *team, struct benchmark_visit *visits);

// From a group of rows to the counts that the model takes. Call native_time_estimate() first.
#pragma once

#include "records/recording.h"

// Starts as all zeros.
struct group {
	struct work work;
	double instructions;
	struct native_time native;
	double waiting_seconds;                     // of the wall time, what was spent waiting for a CPU
	double bytes[LEVEL_COUNT][DIRECTION_COUNT]; // that each level served
	double dram_lines;                          // that the model saw
	double blind_bytes;                         // the DRAM bytes of the work that it did not see, at most
	double marginal_bytes; // what one way more or less in the last cache would change
	double unwritten_bytes;
	struct cost_sums costs;
	struct sample_sums samples;
	struct steady_cost steady;
};

void group_add(struct group *group, const struct row *row, const struct run_facts *facts);

// Its thread-time outside the kernel.
double group_user_seconds(const struct group *group);

// For a function, a loop or the like, whose time comes from samples.
struct counts estimate_part(const struct group *group, const struct run_facts *facts);
// `all` has every row.
struct counts estimate_total(const struct group *all, const struct run_facts *facts);
// For a step of the timeline, whose length is clocked.
struct counts estimate_step(const struct group *group, const struct run_facts *facts, double idle_seconds);
// For a region that was open for `open_seconds` of wall time.
struct counts estimate_region(const struct recording *recording, uint32_t region, double open_seconds,
			      double calls);

struct group group_of_all(const struct recording *recording);

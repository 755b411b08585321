// The work and time of regions, summed over processes.
#pragma once

#include "instrument/session.h"

struct run_facts;
struct snapshot;

// All zeros is an empty one.
struct region_harvest {
	struct region_work *by_id[MAX_REGIONS];
};

// Takes one process's share, and ends the regions that it left open.
void region_harvest_add(struct region_harvest *harvest, const struct session_file *file, uint32_t slot,
			const struct snapshot *snapshot);
// Call after estimate_total().
void region_harvest_conclude(const struct region_harvest *harvest, struct session *session,
			     const struct run_facts *facts, struct measurement *measurement);
void region_harvest_release(struct region_harvest *harvest);

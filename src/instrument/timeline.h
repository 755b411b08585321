// Shares out each slice of wall time among the activities of the threads that worked in it.
#pragma once

#include "instrument/shared.h"

struct timeline {
	uint64_t next_slice;
	double wall[ACTIVITY_COUNT]; // seconds of wall time; spinning counts only where no thread worked
};

// Empties the slices that end before `until_ns`.
void timeline_collect(struct timeline *timeline, struct session *session, uint64_t until_ns);

// Shares out each slice of wall time among the activities of the threads that worked in it.
#pragma once

#include "records/claims.h"
#include "runtime/shared/session_file.h"

struct slices {
	uint64_t next_slice;
	double wall[ACTIVITY_COUNT]; // seconds of wall time; spinning counts only where no thread worked
};

// Empties the slices that end before `until_ns`, and claims their busy time for its steps.
void slices_collect(struct slices *slices, struct session *session, uint64_t until_ns,
		    const struct step_clock *clock, struct claims *claims);

// Call once, at the end. The time that came too late for its slices fills time that seemed idle.
void slices_add_late(struct slices *slices, const struct session *session);

// In seconds.
static inline double slice_middle(uint64_t number)
{
	return 1e-9 * ((double)number + 0.5) * (1 << SLICE_SHIFT);
}

#include "instrument/slices.h"

#include <math.h>

#include "records/recording.h"

// Returns the seconds in which any thread worked.
static double add_slice(struct slices *slices, struct slice *slice)
{
	const double length = 1e-9 * (1 << SLICE_SHIFT);
	double seconds[ACTIVITY_COUNT];
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		seconds[activity] =
			1e-9 * (double)__atomic_exchange_n(&slice->ns[activity], 0, __ATOMIC_RELAXED);
	double working = working_time(seconds);
	for (int activity = 0; activity < ACTIVITY_SPINNING; activity++)
		slices->wall[activity] += seconds[activity] * length / fmax(working, length);
	slices->wall[ACTIVITY_SPINNING] += fmin(seconds[ACTIVITY_SPINNING], fmax(length - working, 0));
	return fmin(working, length);
}

void slices_collect(struct slices *slices, struct session *session, uint64_t until_ns,
		    const struct step_clock *clock, struct claims *claims)
{
	for (; slices->next_slice < until_ns >> SLICE_SHIFT; slices->next_slice++) {
		struct claim claim = {.time = slice_middle(slices->next_slice), .function = NO_FUNCTION};
		claim.amounts[CLAIMED_BUSY_SECONDS] =
			add_slice(slices, &session->slices[slices->next_slice % SLICE_RING]);
		claims_add(claims, clock, claim);
	}
}

void slices_add_late(struct slices *slices, const struct session *session)
{
	double idle = 1e-9 * (double)(slices->next_slice << SLICE_SHIFT) - working_time(slices->wall);
	for (int activity = 0; activity < ACTIVITY_SPINNING; activity++) {
		double seconds = fmin(1e-9 * (double)session->late.ns[activity], fmax(idle, 0));
		slices->wall[activity] += seconds;
		idle -= seconds;
	}
}

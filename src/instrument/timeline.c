#include "instrument/timeline.h"

#include <math.h>

#include "records/recording.h"

static void add_slice(struct timeline *timeline, struct slice *slice)
{
	const double length = 1e-9 * (1 << SLICE_SHIFT);
	double seconds[ACTIVITY_COUNT];
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		seconds[activity] =
			1e-9 * (double)__atomic_exchange_n(&slice->ns[activity], 0, __ATOMIC_RELAXED);
	double working = working_time(seconds);
	for (int activity = 0; activity < ACTIVITY_SPINNING; activity++)
		timeline->wall[activity] += seconds[activity] * length / fmax(working, length);
	timeline->wall[ACTIVITY_SPINNING] += fmin(seconds[ACTIVITY_SPINNING], fmax(length - working, 0));
}

void timeline_collect(struct timeline *timeline, struct session *session, uint64_t until_ns)
{
	for (; timeline->next_slice < until_ns >> SLICE_SHIFT; timeline->next_slice++)
		add_slice(timeline, &session->timeline[timeline->next_slice % TIMELINE_SLICES]);
}

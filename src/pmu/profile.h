// Adds up a run's samples by their place, and shares the counted totals out among those places.
#pragma once

#include "pmu/pmu.h"
#include "pmu/sampler.h"
#include "records/claims.h"

// Starts as all zeros.
struct sample_profile {
	struct sampler sampler;
	struct sample_bucket **buckets;
	size_t bucket_count;
	void *index;
	double collected_until; // in seconds from the start of the stretch, as is `now` below
	double weights[MOST_STREAMS], cut_weights[MOST_STREAMS];
	// By stream, over the stretch: the count of its counter in the total, and that of its own events.
	double totals[MOST_STREAMS], counts[MOST_STREAMS];
	struct claims claims;
};

void profile_collect(struct sample_profile *profile, const struct step_clock *clock, double now);
// Call this at the end, while the counters' recent readings are those of the total.
void profile_keep_counts(struct sample_profile *profile);
// Adds functions, callers, lines and stacks to a measurement that has its total, and names the steps of its
// timeline.
void profile_describe(struct sample_profile *profile, const struct step_clock *clock,
		      const struct pmu_listing *listing, struct measurement *measurement);
void profile_release(struct sample_profile *profile);

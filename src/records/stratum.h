// The model of how much translation slows code.
#pragma once

#include "records/recording.h"

// Translation slows each kind of time in its own way, and system calls not at all. Page faults go with their
// code, since in new code some are the runtime's.
enum time_kind { TIME_HOT, TIME_SELDOM, TIME_IN_CALLS, TIME_KIND_COUNT };

// Rows that are corrected alike: a function within a context, or all of a context's short functions.
struct stratum {
	struct version_sums versions[VERSION_COUNT];
	struct seldom_sums seldom[VERSION_COUNT];
	double seconds[VERSION_COUNT][TIME_KIND_COUNT];
	struct pace_sums paces;
	double blocks;
	bool is_pool;
};

void stratum_add(struct stratum *stratum, struct row *const rows[], size_t count);
// Its sampled thread-time.
double stratum_seconds(const struct stratum *stratum);
// Sets the native time of the rows that were added.
void stratum_correct(const struct stratum *stratum, struct row *const rows[], size_t count,
		     double translating_per_block, const struct run_facts *facts);

// Every tuned number of the estimator. tests/unit/test_recordings.c takes each out in turn, and shows a
// recorded run that is then estimated wrongly. A number that no run needs is deleted.
#pragma once

// For ranges that hold nine times in ten.
#define STANDARD_ERRORS 1.645

struct tuning {
	// What an inserted instruction costs, in issue slots; and where the core has to fetch and predict it
	// afresh.
	double inserted_slots, seldom_inserted_slots;
	// How wrong that may be: as a share of the correction, and at most as a share of what is left.
	double inserted_doubt, most_inserted_doubt;

	// New code misses every cache and predictor when it first runs, and the kernel has to free it at the
	// end. These are shares of the time spent translating it, and may be wrong by as much again.
	double first_run_cost, teardown_cost;

	double least_paces; // fewer measured paces are a worse guide than the count of inserted instructions
	double least_own_seconds; // a shorter function is corrected together with the other short ones

	// How far rlprof's presence moves any time, by moving code, data and the scheduler's decisions.
	double time_doubt;
	double sample_seconds;     // the time that one timer sample stands for, at most
	double call_doubt_seconds; // of a region's call, which stalls the pipeline and evicts lines
};

// Only tests change it.
extern struct tuning tuning;

// Every tuned number of the estimator. tests/unit/test_recordings.c takes each out in turn, and shows a
// run that is then estimated wrongly. A number that no run needs is deleted.
#pragma once

// For ranges that hold nine times in ten.
#define STANDARD_ERRORS 1.645

struct tuning {
	double inserted_slots; // what an inserted instruction costs in hot code, in issue slots
	double inserted_doubt; // how wrong that may be, as a share of the correction

	// The most that fetching a byte of seldom code costs, in issue slots: a hit in L3 for each line.
	double most_byte_slots;
	double seldom_doubt; // of the time that is left to such code

	// New code misses every cache and predictor when it first runs, and the kernel has to free it at the
	// end. Each costs this share of the time spent translating it, which may be wrong by as much again.
	double new_code_cost;

	double least_own_seconds; // a shorter function is corrected together with the other short ones

	// How far rlprof's presence moves any time, by moving code, data and the scheduler's decisions.
	double time_doubt;
	double call_doubt_seconds; // of a region's call, which stalls the pipeline and evicts lines
};

// Only tests change it.
extern struct tuning tuning;

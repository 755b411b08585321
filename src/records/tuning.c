#include "records/tuning.h"

struct tuning tuning = {
	.inserted_slots = 1.1,
	.seldom_inserted_slots = 10,
	.inserted_doubt = 0.8,
	.most_inserted_doubt = 0.19,
	.first_run_cost = 0.05,
	.teardown_cost = 0.05,
	.least_paces = 3,
	.least_own_seconds = 0.02,
	.time_doubt = 0.06,
	.sample_seconds = 0.002,
	.call_doubt_seconds = 100e-9,
};

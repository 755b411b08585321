#include "records/tuning.h"

struct tuning tuning = {
	.inserted_slots = 1.1,
	.inserted_doubt = 0.8,
	.most_byte_slots = 5,
	.seldom_doubt = 0.2,
	.new_code_cost = 0.05,
	.least_own_seconds = 0.02,
	.time_doubt = 0.06,
	.call_doubt_seconds = 100e-9,
};

// How evenly a program's threads shared the work.
#pragma once

#include "model/result.h"

// These figures cover only the workers. Helper threads that did next to nothing are left out.
struct thread_balance {
	int workers;
	double least_seconds, mean_seconds, most_seconds;
	double least_flops, most_flops;
	double imbalance; // the most busy time over the mean; NAN with no workers
};

struct thread_balance thread_balance_of(const struct result *result);

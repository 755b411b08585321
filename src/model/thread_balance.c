#include "model/thread_balance.h"

#include <math.h>

// A thread is a worker if it has this share of the busiest thread's time, or of the most flops of any thread.
static const double least_time_share = 0.1, least_flop_share = 0.01;

struct thread_balance thread_balance_of(const struct result *result)
{
	struct thread_balance balance = {.least_seconds = INFINITY, .least_flops = INFINITY};
	for (size_t i = 0; i < result->thread_count; i++) {
		balance.most_seconds = fmax(balance.most_seconds, result->threads[i].busy_seconds);
		balance.most_flops = fmax(balance.most_flops, result->threads[i].flops);
	}
	double seconds = 0;
	for (size_t i = 0; i < result->thread_count; i++) {
		const struct thread_work *thread = &result->threads[i];
		if (!(thread->busy_seconds > least_time_share * balance.most_seconds) &&
		    !(thread->flops > least_flop_share * balance.most_flops))
			continue;
		balance.workers++;
		seconds += thread->busy_seconds;
		balance.least_seconds = fmin(balance.least_seconds, thread->busy_seconds);
		balance.least_flops = fmin(balance.least_flops, thread->flops);
	}
	balance.mean_seconds = balance.workers ? seconds / balance.workers : NAN;
	balance.imbalance = balance.most_seconds / balance.mean_seconds;
	return balance;
}

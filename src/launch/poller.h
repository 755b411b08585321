// Calls a backend's poll hook on a thread of its own, so that a slow poll delays neither the passing on of a
// signal nor the clock at the program's end. That thread also has the figures so far saved every few minutes.
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "launch/usage_meter.h"

struct poller {
	const struct usage_meter *meter;
	pthread_t thread;
	sem_t stop;
	bool is_running;
};

// Call with all signals blocked, which the thread inherits. If it cannot start, says so and goes on without.
void poller_start(struct poller *poller, const struct usage_meter *meter);
void poller_stop(struct poller *poller);

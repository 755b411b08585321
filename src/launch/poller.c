#include "launch/poller.h"

#include <string.h>
#include <time.h>

#include "util/util.h"

enum { INTERVAL_NS = 50 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

static bool is_told_to_stop(struct poller *poller)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += (until.tv_nsec + INTERVAL_NS) / SECOND_NS;
	until.tv_nsec = (until.tv_nsec + INTERVAL_NS) % SECOND_NS;
	return sem_timedwait(&poller->stop, &until) == 0;
}

static void *poll_until_stopped(void *argument)
{
	struct poller *poller = argument;
	while (!is_told_to_stop(poller))
		poller->hooks->poll(poller->hooks->context);
	return NULL;
}

void poller_start(struct poller *poller, const struct launch_hooks *hooks)
{
	poller->hooks = hooks;
	sem_init(&poller->stop, 0, 0);
	int error = hooks->poll ? pthread_create(&poller->thread, NULL, poll_until_stopped, poller) : 0;
	poller->is_running = hooks->poll && !error;
	if (error)
		print_error("cannot start the thread that collects samples, so a long run's figures may be "
			    "wrong: %s; check the limits in 'ulimit -a'",
			    strerror(error));
}

void poller_stop(struct poller *poller)
{
	if (poller->is_running) {
		sem_post(&poller->stop);
		pthread_join(poller->thread, NULL);
	}
	sem_destroy(&poller->stop);
}

#include "launch/poller.h"

#include <time.h>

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
	poller->is_running =
		hooks->poll && pthread_create(&poller->thread, NULL, poll_until_stopped, poller) == 0;
}

void poller_stop(struct poller *poller)
{
	if (poller->is_running) {
		sem_post(&poller->stop);
		pthread_join(poller->thread, NULL);
	}
	sem_destroy(&poller->stop);
}

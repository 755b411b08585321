#include "launch/poller.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "util/util.h"

enum { INTERVAL_NS = 50 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };
// Saving may take this share of the time.
static const double saving_share = 0.01;

static bool is_told_to_stop(struct poller *poller)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += (until.tv_nsec + INTERVAL_NS) / SECOND_NS;
	until.tv_nsec = (until.tv_nsec + INTERVAL_NS) % SECOND_NS;
	return sem_timedwait(&poller->stop, &until) == 0;
}

static double seconds_between_saves(void)
{
	enum { USUAL_SECONDS = 120 };
	const char *text = getenv("RLPROF_SAVE_SECONDS");
	double seconds = text ? strtod(text, NULL) : 0;
	return seconds > 0 ? seconds : USUAL_SECONDS;
}

// Making a measurement consumes a backend's records, so it is done in a forked copy of rlprof.
static void save_so_far(const struct usage_meter *meter)
{
	const struct launch_hooks *hooks = meter->hooks;
	struct launch_outcome outcome = {.is_running = true};
	meter_read(meter, &outcome);
	pid_t copy = fork();
	if (copy == 0) {
		struct measurement so_far;
		measurement_init(&so_far);
		hooks->measure_so_far(hooks->context, &outcome, &so_far);
		hooks->stretch.save(hooks->stretch.context, &so_far);
		_exit(0);
	}
	if (copy > 0)
		waitpid(copy, NULL, 0);
}

static void *poll_until_stopped(void *argument)
{
	struct poller *poller = argument;
	const struct launch_hooks *hooks = poller->meter->hooks;
	double interval = seconds_between_saves(), next_save = poller->meter->started + interval;
	while (!is_told_to_stop(poller)) {
		hooks->poll(hooks->context);
		double now = monotonic_seconds();
		if (now < next_save || !hooks->stretch.save || !hooks->measure_so_far)
			continue;
		save_so_far(poller->meter);
		next_save = now + fmax(interval, (monotonic_seconds() - now) / saving_share);
	}
	return NULL;
}

void poller_start(struct poller *poller, const struct usage_meter *meter)
{
	const struct launch_hooks *hooks = meter->hooks;
	poller->meter = meter;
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

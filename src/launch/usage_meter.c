#include "launch/usage_meter.h"

#include <sys/time.h>

#include "util/util.h"

struct usage_meter meter_start(const struct launch_hooks *hooks, pid_t program, pid_t helper)
{
	struct usage_meter meter = {.hooks = hooks};
	process_tree_init(&meter.tree, program, helper, hooks->stretch.delay > 0);
	getrusage(RUSAGE_CHILDREN, &meter.usage_at_start);
	meter.started = monotonic_seconds();
	return meter;
}

void meter_release(struct usage_meter *meter)
{
	process_tree_release(&meter->tree);
}

// The usage of a process that nobody waits for is lost when it ends, so the sum can fall.
static struct timeval time_since(struct timeval now, struct timeval start)
{
	struct timeval difference = {0};
	if (timercmp(&now, &start, >))
		timersub(&now, &start, &difference);
	return difference;
}

struct rusage meter_usage(const struct usage_meter *meter)
{
	const struct rusage *start = &meter->usage_at_start, now = process_tree_usage(&meter->tree);
	return (struct rusage){
		.ru_utime = time_since(now.ru_utime, start->ru_utime),
		.ru_stime = time_since(now.ru_stime, start->ru_stime),
		.ru_minflt = now.ru_minflt > start->ru_minflt ? now.ru_minflt - start->ru_minflt : 0};
}

void meter_read(const struct usage_meter *meter, struct launch_outcome *outcome)
{
	outcome->usage = meter_usage(meter);
	outcome->wall_seconds = monotonic_seconds() - meter->started;
}

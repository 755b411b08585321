// With no counters to read, the agent only reads the clock, and so needs no PMU.
#include "pmu/agent_service.h"
#include "pmu/pmu.h"
#include "pmu/region_readings.h"
#include "regions/collect.h"
#include "util/util.h"

struct timing {
	struct agent_service agent;
	const struct observer *observer;
	uint64_t end_ns;
};

static int attach_observer(void *context, pid_t child)
{
	const struct observer *observer = ((struct timing *)context)->observer;
	return observer ? observer->attach(observer->context, child) : 0;
}

static int exec_program(void *context, const char *path, char *const argv[], char *const envp[])
{
	const struct timing *timing = context;
	return agent_service_exec(&timing->agent, path, argv, envp);
}

static void time_region(struct counts *counts, int id, void *context)
{
	const struct timing *timing = context;
	counts->seconds = exactly(region_seconds(timing->agent.shared, id, timing->end_ns));
}

int pmu_time_regions(char *const argv[], const struct observer *observer, struct launch_outcome *outcome,
		     struct measurement *measurement)
{
	struct timing timing = {.observer = observer};
	struct launch_hooks hooks = {.context = &timing, .attach = attach_observer, .execve = exec_program};
	int status = EXIT_RLPROF_ERROR;
	if (agent_service_open(&timing.agent) == 0)
		status = launch_run(argv, &hooks, outcome);
	timing.end_ns = (uint64_t)(1e9 * monotonic_seconds());
	if (status == 0 && observer)
		observer->measure(observer->context, outcome, measurement);
	if (status == 0)
		regions_collect(measurement, &timing.agent.shared->table, time_region, &timing);
	agent_service_close(&timing.agent);
	return status;
}

#include "pmu/counters.h"

#include <errno.h>
#include <stdlib.h>

#include "pmu/platform.h"
#include "util/util.h"

void counters_append(struct counters *counters, const struct counter *counter)
{
	counters->items = xreallocarray(counters->items, counters->count + 1, sizeof(*counter));
	counters->items[counters->count++] = *counter;
}

static int add_events(struct counters *counters, const struct event_set *set, const char *pmu, int cpu,
		      struct failure *failure)
{
	for (const struct pmu_event *event = set->events; event < set->events + set->event_count; event++) {
		struct counter counter = {.event = event, .set = set, .cpu = cpu, .fd = -1};
		counter.weight = event->weight * (event->per_128_bits ? platform_vector_granules() : 1);
		if (encode_event(event, pmu, cpu >= 0, &counter.encoding, failure) < 0)
			return -1;
		counters_append(counters, &counter);
	}
	return 0;
}

int counters_add_core(struct counters *counters, const struct event_set *set, const char *pmu,
		      struct failure *failure)
{
	return add_events(counters, set, pmu, -1, failure);
}

// Any other CPU of a socket leads to the same counter as the one in `cpumask`, and would count it twice.
static int add_sockets(struct counters *counters, const struct event_set *set, const char *pmu,
		       struct failure *failure)
{
	hwloc_bitmap_t cpus = platform_cpus(PMU_DIRECTORY "/%s/cpumask", pmu);
	int status = 0;
	if (!cpus || hwloc_bitmap_weight(cpus) < 1)
		status = failure_set(failure, FAILURE_NO_PMU, NULL, "the PMU %s names no CPU to read it on",
				     pmu);
	for (int cpu = -1; status == 0 && (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;)
		status = add_events(counters, set, pmu, cpu, failure);
	hwloc_bitmap_free(cpus);
	return status;
}

int counters_add_uncore(struct counters *counters, const struct event_set *set, struct failure *failure)
{
	char **pmus = platform_find_pmus(set->pmu);
	int status = 0;
	if (!pmus[0])
		status =
			failure_set(failure, FAILURE_NO_PMU, set->fix,
				    "Linux shows no PMU named %s, as is usual in virtual machines", set->pmu);
	for (char **pmu = pmus; status == 0 && *pmu; pmu++)
		status = add_sockets(counters, set, *pmu, failure);
	platform_free_names(pmus);
	return status;
}

// Each counter is read by itself, since reading a whole group can fail while a child is being forked.
static int open_counter(const struct counter *counter, pid_t process, int leader)
{
	bool follows_task = counter->cpu < 0, follows_program = follows_task && process != CALLING_THREAD;
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = counter->encoding.type,
		.config = counter->encoding.config[0],
		.config1 = counter->encoding.config[1],
		.config2 = counter->encoding.config[2],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = leader < 0,
		.pinned = counter->is_pinned && leader < 0,
		.enable_on_exec = follows_program && leader < 0,
		.inherit = follows_program,
		// Unprivileged users must exclude the kernel, and uncore PMUs refuse every exclude bit.
		.exclude_kernel = follows_task,
		.exclude_hv = follows_task,
	};
	return perf_open(&attributes, follows_task ? process : -1, counter->cpu, leader);
}

struct rlimit descriptors_make_room(size_t count)
{
	enum { OTHER_DESCRIPTORS = 256 };
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= count + OTHER_DESCRIPTORS)
		return (struct rlimit){0};
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
	return limit;
}

void descriptors_restore(struct rlimit *limit)
{
	if (limit->rlim_max)
		setrlimit(RLIMIT_NOFILE, limit);
	*limit = (struct rlimit){0};
}

static int give_up(struct counters *counters, const struct counter *culprit, struct failure *failure)
{
	int error_number = errno;
	counters_close(counters);
	return failure_from_errno(failure, error_number, culprit->event->name, culprit->cpu >= 0);
}

int counters_open(struct counters *counters, pid_t process, struct failure *failure)
{
	counters->descriptor_limit = descriptors_make_room(counters->count);
	int leader = -1;
	for (size_t i = 0; i < counters->count; i++) {
		struct counter *counter = &counters->items[i];
		counter->total = counter->recent = (struct reading){0};
		counter->fd = open_counter(counter, process, counter->joins_group ? leader : -1);
		if (counter->fd < 0)
			return give_up(counters, counter, failure);
		if (!counter->joins_group)
			leader = counter->fd;
	}
	for (size_t i = 0; i < counters->count; i++) {
		const struct counter *counter = &counters->items[i];
		bool starts_now = counter->cpu >= 0 || process == CALLING_THREAD;
		if (starts_now && !counter->joins_group && perf_enable(counter->fd) < 0)
			return give_up(counters, counter, failure);
	}
	return 0;
}

struct reading reading_between(struct reading before, struct reading after)
{
	return (struct reading){after.count - before.count, after.enabled - before.enabled,
				after.running - before.running};
}

void counters_read(struct counters *counters)
{
	for (size_t i = 0; i < counters->count; i++) {
		struct counter *counter = &counters->items[i];
		struct reading before = counter->total, now;
		if (perf_read(counter->fd, &now) < 0)
			now = before;
		counter->total = now;
		counter->recent = reading_between(before, now);
	}
}

bool counters_all_ran(const struct counters *counters)
{
	for (size_t i = 0; i < counters->count; i++)
		if (!counters->items[i].recent.running)
			return false;
	return true;
}

void counters_close(struct counters *counters)
{
	for (size_t i = 0; i < counters->count; i++) {
		if (counters->items[i].fd >= 0)
			perf_close(counters->items[i].fd);
		counters->items[i].fd = -1;
	}
	descriptors_restore(&counters->descriptor_limit);
}

void counters_release(struct counters *counters)
{
	counters_close(counters);
	free(counters->items);
	*counters = (struct counters){0};
}

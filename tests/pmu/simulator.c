// A kernel and CPU in place of the real ones, linked into rlprof-simulated with --wrap. The JSON file in
// $RLPROF_SIMULATION, which tests/e2e/pmu_hardware.py writes, says how each event responds to each activity
// ("fp64.256", "dram_read"). The rules for opening and scheduling events are those of Linux.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launch/launch.h"
#include "machine/known_work.h"
#include "pmu/perf.h"
#include "util/util.h"

extern __typeof__(perf_open) __wrap_perf_open;
extern __typeof__(perf_enable) __wrap_perf_enable;
extern __typeof__(perf_read) __wrap_perf_read;
extern __typeof__(perf_close) __wrap_perf_close;
extern __typeof__(known_flops) __wrap_known_flops;
extern __typeof__(known_bytes) __wrap_known_bytes;
extern __typeof__(launch_run) __wrap_launch_run, __real_launch_run;
extern __typeof__(sched_getaffinity) __wrap_sched_getaffinity;
extern __typeof__(sched_setaffinity) __wrap_sched_setaffinity;
extern __typeof__(sched_getcpu) __wrap_sched_getcpu;

enum target { TARGET_NONE, TARGET_SELF, TARGET_PROGRAM, TARGET_SOCKET };

struct simulated_event {
	const json_t *pmu, *behaviour;
	enum target target;
	int cpu, leader;
	bool enabled, enable_on_exec, inherit;
	double count, enabled_seconds, running_seconds, last_read;
};

enum { MOST_DESCRIPTORS = 1024 };

static struct simulated_event events[MOST_DESCRIPTORS];
static json_t *machine;
static cpu_set_t affinity;

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static bool lists(const json_t *list, int value)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_integer_value(json_array_get(list, i)) == value)
			return true;
	return false;
}

static __attribute__((constructor)) void load_machine(void)
{
	const char *path = getenv("RLPROF_SIMULATION");
	machine = path ? json_load_file(path, 0, NULL) : NULL;
	if (!machine)
		abort();
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (lists(json_object_get(machine, "allowed"), cpu))
			CPU_SET(cpu, &affinity);
}

int __wrap_sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
	memset(set, 0, size);
	const json_t *of_launcher = pid ? json_object_get(machine, "launcher_allowed") : NULL;
	for (size_t i = 0; i < json_array_size(of_launcher); i++)
		CPU_SET(json_integer_value(json_array_get(of_launcher, i)), set);
	if (of_launcher)
		return 0;
	memcpy(set, &affinity, size < sizeof(affinity) ? size : sizeof(affinity));
	return 0;
}

int __wrap_sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set)
{
	(void)pid;
	memcpy(&affinity, set, size < sizeof(affinity) ? size : sizeof(affinity));
	return 0;
}

int __wrap_sched_getcpu(void)
{
	int cpu = 0;
	while (!CPU_ISSET(cpu, &affinity))
		cpu++;
	return cpu;
}

// What a group occupies of "counters", "offcore_registers" or "low_counters".
static double group_needs(int leader, const char *resource)
{
	double needed = 0;
	for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
		if (events[fd].target && events[fd].leader == leader)
			needed += number(events[fd].behaviour, resource);
	return needed;
}

static int refusal(const struct simulated_event *event, const struct perf_event_attr *attributes, pid_t pid)
{
	if (!event->pmu)
		return ENOENT;
	if (number(event->pmu, "errno"))
		return (int)number(event->pmu, "errno");
	if (event->target == TARGET_PROGRAM && number(event->pmu, "errno_for_program"))
		return (int)number(event->pmu, "errno_for_program");
	if (json_is_true(json_object_get(event->pmu, "uncore"))) {
		bool excludes =
			attributes->exclude_kernel || attributes->exclude_hv || attributes->exclude_guest;
		return excludes || pid != -1 || event->cpu < 0 ? EINVAL : 0;
	}
	if (!attributes->exclude_kernel)
		return EACCES;
	const struct simulated_event *leader = &events[event->leader];
	bool too_large = group_needs(event->leader, "counters") > number(event->pmu, "counters") ||
			 group_needs(event->leader, "offcore_registers") > 2 ||
			 group_needs(event->leader, "low_counters") > 4;
	return too_large || leader->pmu != event->pmu || leader->inherit != event->inherit ? EINVAL : 0;
}

int __wrap_perf_open(struct perf_event_attr *attributes, pid_t pid, int cpu, int leader)
{
	int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	char type[16], code[48];
	snprintf(type, sizeof(type), "%u", attributes->type);
	snprintf(code, sizeof(code), "%#" PRIx64 "/%" PRIu64, (uint64_t)attributes->config,
		 (uint64_t)attributes->config1);
	const json_t *pmu = json_object_get(json_object_get(machine, "pmus"), type);
	events[fd] =
		(struct simulated_event){.target = pid < 0 ? TARGET_SOCKET
						   : pid   ? TARGET_PROGRAM
							   : TARGET_SELF,
					 .pmu = pmu,
					 .behaviour = json_object_get(json_object_get(pmu, "events"), code),
					 .cpu = cpu,
					 .leader = leader < 0 ? fd : leader,
					 .enabled = !attributes->disabled,
					 .enable_on_exec = attributes->enable_on_exec,
					 .inherit = attributes->inherit};
	int error = refusal(&events[fd], attributes, pid);
	if (!error)
		return fd;
	__wrap_perf_close(fd);
	errno = error;
	return -1;
}

int __wrap_perf_enable(int fd)
{
	events[fd].enabled = true;
	events[fd].last_read = monotonic_seconds();
	return 0;
}

void __wrap_perf_close(int fd)
{
	events[fd].target = TARGET_NONE;
	close(fd);
}

static bool are_rivals(const struct simulated_event *one, const struct simulated_event *other)
{
	return one->target == other->target && one->pmu == other->pmu && one->cpu == other->cpu;
}

// The share of the time for which an event holds a counter, and whether that counter is one that reads 0.
static double turn_share(const struct simulated_event *event, bool *dead)
{
	double available = number(event->pmu, "counters") - number(event->pmu, "held"), wanted = 0,
	       before = 0;
	for (const struct simulated_event *other = events; other < events + MOST_DESCRIPTORS; other++) {
		if (other == event)
			before = wanted;
		if (are_rivals(event, other))
			wanted += number(other->behaviour, "counters");
	}
	*dead = number(event->pmu, "dead_from") && before >= number(event->pmu, "dead_from");
	if (available <= 0 || group_needs(event->leader, "counters") > available)
		return 0;
	if (event->target == TARGET_PROGRAM && json_is_true(json_object_get(machine, "ends_within_a_turn")))
		return before < available;
	return wanted > available ? available / wanted : 1;
}

static void advance(struct simulated_event *event, int cpu, const json_t *work, double times, double seconds)
{
	if (!event->enabled || !events[event->leader].enabled)
		return;
	const json_t *cpus = json_object_get(event->pmu, "cpus");
	bool dead;
	double share = turn_share(event, &dead);
	if (cpus && !lists(cpus, cpu))
		share = 0;
	event->enabled_seconds += seconds;
	event->running_seconds += seconds * share;
	json_t *gains = dead ? NULL : json_object_get(event->behaviour, "gains");
	for (void *at = json_object_iter(gains); at; at = json_object_iter_next(gains, at)) {
		const char *activity = json_object_iter_key(at);
		event->count += number(gains, activity) * number(work, activity) * times * share;
	}
}

static int socket_of(int cpu)
{
	return cpu / (int)number(machine, "cpus_per_socket");
}

static void do_work(enum target target, int cpu, const json_t *work, double seconds)
{
	for (struct simulated_event *event = events; event < events + MOST_DESCRIPTORS; event++) {
		if (event->target == TARGET_SOCKET && socket_of(event->cpu) == socket_of(cpu))
			advance(event, cpu, work, 1, 0);
		else if (target && event->target == target)
			advance(event, cpu, work, 1, seconds);
	}
}

static bool program_still_runs;

int __wrap_perf_read(int fd, struct reading *reading)
{
	struct simulated_event *event = &events[fd];
	if (event->target == TARGET_SOCKET) {
		double now = monotonic_seconds(), elapsed = now - event->last_read;
		advance(event, event->cpu, json_object_get(machine, "idle_per_second"), elapsed, elapsed);
		if (program_still_runs)
			advance(event, event->cpu, json_object_get(machine, "ongoing_per_second"), elapsed,
				0);
		event->last_read = now;
	} else if (event->target == TARGET_SELF) {
		advance(event, __wrap_sched_getcpu(), NULL, 0, 1e-6);
	}
	*reading = (struct reading){llround(event->count), llround(event->enabled_seconds * 1e9),
				    llround(event->running_seconds * 1e9)};
	return 0;
}

static void do_own_work(json_t *work)
{
	do_work(TARGET_SELF, __wrap_sched_getcpu(), work, 1e-4);
	json_decref(work);
}

double __wrap_known_flops(enum precision precision, enum width width, enum mix mix, size_t rounds)
{
	if (!lists(json_object_get(machine, "widths"), roof_width_bits[width]))
		return 0;
	char activity[32];
	snprintf(activity, sizeof(activity), "%s.%d", roof_precision_names[precision],
		 roof_width_bits[width]);
	double flops = (double)rounds * (mix == MIX_FMA ? 768 : 384);
	do_own_work(json_pack("{s:f}", activity, flops));
	return flops;
}

struct traffic __wrap_known_bytes(enum access access, enum level level, void *buffer, size_t size)
{
	(void)level, (void)buffer;
	struct traffic moved = {(double)size, access == ACCESS_UPDATE ? (double)size : 0};
	const json_t *caches = json_object_get(machine, "caches");
	double past_l1 = moved.read > number(caches, "l1"), past_l2 = moved.read > number(caches, "l2");
	double past_l3 = moved.read > number(caches, "l3");
	do_own_work(json_pack("{s:f s:f s:f s:f s:f s:f}", "l2_read", past_l1 * moved.read, "l2_write",
			      past_l1 * moved.written, "l3_read", past_l2 * moved.read, "l3_write",
			      past_l2 * moved.written, "dram_read", past_l3 * moved.read, "dram_write",
			      past_l3 * moved.written));
	return moved;
}

// The program really runs, and is credited with the work of the machine's "phases".
int __wrap_launch_run(char *const argv[], const struct launch_hooks *hooks, struct launch_outcome *outcome)
{
	int status = __real_launch_run(argv, hooks, outcome);
	program_still_runs = outcome->is_running;
	for (struct simulated_event *event = events; event < events + MOST_DESCRIPTORS; event++)
		if (event->target == TARGET_PROGRAM)
			event->enabled = event->inherit && (event->enabled || event->enable_on_exec);
	const json_t *phases = json_object_get(machine, "phases");
	for (size_t i = 0; i < json_array_size(phases); i++) {
		const json_t *phase = json_array_get(phases, i);
		do_work(json_is_true(json_object_get(phase, "foreign")) ? TARGET_NONE : TARGET_PROGRAM,
			(int)number(phase, "cpu"), json_object_get(phase, "work"),
			number(phase, "share") * outcome->wall_seconds + number(phase, "seconds"));
	}
	return status;
}

#include "pmu/failure.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "pmu/platform.h"
#include "util/util.h"

const char *const failure_cause_names[FAILURE_COUNT] = {
	[FAILURE_NONE] = "none",
	[FAILURE_NO_PMU] = "no-pmu",
	[FAILURE_UNKNOWN_CPU] = "unknown-cpu",
	[FAILURE_NO_EVENT] = "no-event",
	[FAILURE_PARANOID] = "paranoid",
	[FAILURE_SECCOMP] = "seccomp",
	[FAILURE_PERMISSION] = "permission",
	[FAILURE_BUSY] = "busy",
	[FAILURE_DESCRIPTORS] = "descriptors",
	[FAILURE_REFUSED] = "refused",
	[FAILURE_NEVER_RAN] = "never-ran",
	[FAILURE_SELF_TEST] = "self-test",
};

static const char stop_other_users[] = "stop the profiler or monitoring agent that holds the counters";

int failure_set(struct failure *failure, enum failure_cause cause, const char *fix, const char *reason_format,
		...)
{
	failure->cause = cause;
	snprintf(failure->fix, sizeof(failure->fix), "%s", fix ? fix : "");
	va_list arguments;
	va_start(arguments, reason_format);
	vsnprintf(failure->reason, sizeof(failure->reason), reason_format, arguments);
	va_end(arguments);
	return -1;
}

int failure_no_pmu(struct failure *failure)
{
	return failure_set(failure, FAILURE_NO_PMU,
			   "use bare metal, or a virtual machine that passes the PMU through",
			   "Linux sees no PMU on this machine");
}

int failure_never_ran(struct failure *failure)
{
	return failure_set(failure, FAILURE_NEVER_RAN, stop_other_users, "the counters open but never run");
}

static int explain_denial(struct failure *failure, int error_number, bool cpu_wide)
{
	// The paranoid level gives EACCES; container runtimes give one of the other two.
	if (error_number != EACCES && platform_has_seccomp_filter())
		return failure_set(failure, FAILURE_SECCOMP, "start the container with '--cap-add PERFMON'",
				   "a seccomp filter blocks perf_event_open");
	if (error_number == ENOSYS)
		return failure_set(failure, FAILURE_NO_PMU, "use a kernel built with CONFIG_PERF_EVENTS",
				   "this kernel has no perf_event_open");
	long level = platform_number(LONG_MIN, "/proc/sys/kernel/perf_event_paranoid");
	if (cpu_wide && level > 0)
		return failure_set(failure, FAILURE_PARANOID,
				   "run 'sudo sysctl kernel.perf_event_paranoid=0'",
				   "perf_event_paranoid is %ld, which forbids socket-wide counters", level);
	if (level > 2)
		return failure_set(failure, FAILURE_PARANOID,
				   "run 'sudo sysctl kernel.perf_event_paranoid=2'",
				   "perf_event_paranoid is %ld, which forbids all counters", level);
	return failure_set(failure, FAILURE_PERMISSION,
			   "ask for CAP_PERFMON, and check the SELinux or AppArmor policy",
			   "perf_event_open is denied (%s), though perf_event_paranoid allows it",
			   strerror(error_number));
}

int failure_from_errno(struct failure *failure, int error_number, const char *event, bool cpu_wide)
{
	failure->error_number = error_number;
	switch (error_number) {
	case EACCES:
	case EPERM:
	case ENOSYS:
		return explain_denial(failure, error_number, cpu_wide);
	case ENOENT:
		return failure_set(failure, FAILURE_NO_PMU,
				   "in a virtual machine, have the PMU passed through",
				   "the kernel has no PMU that counts %s", event);
	case ENXIO: // Linux could not reach an offcore register, which hypervisors often withhold
	case ENODEV:
	case EOPNOTSUPP:
		return failure_set(failure, FAILURE_NO_EVENT, NULL,
				   "this CPU or hypervisor does not support %s", event);
	case EBUSY:
		return failure_set(failure, FAILURE_BUSY, stop_other_users,
				   "another program has exclusive use of the counters");
	case EMFILE:
	case ENFILE:
		return failure_set(failure, FAILURE_DESCRIPTORS, "raise the hard limit in 'ulimit -Hn'",
				   "there are too few file descriptors for the counters");
	case E2BIG:
		return failure_set(failure, FAILURE_REFUSED, "use a newer kernel",
				   "this kernel is too old for the settings of %s", event);
	case ESRCH:
		return failure_set(failure, FAILURE_REFUSED, "run it again",
				   "the process ended before its counters were attached");
	default:
		return failure_set(failure, FAILURE_REFUSED, FIX_BY_REPORTING, "the kernel refuses %s (%s)",
				   event, strerror(error_number));
	}
}

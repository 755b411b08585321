// Why a source of counts cannot be used, and what the user can do about it.
#pragma once

#include <stdbool.h>

enum failure_cause {
	FAILURE_NONE,
	FAILURE_NO_PMU,
	FAILURE_UNKNOWN_CPU,
	FAILURE_NO_EVENT,
	FAILURE_PARANOID,
	FAILURE_SECCOMP,
	FAILURE_PERMISSION,
	FAILURE_BUSY,
	FAILURE_DESCRIPTORS,
	FAILURE_REFUSED,
	FAILURE_NEVER_RAN,
	FAILURE_SELF_TEST,
	FAILURE_COUNT
};

extern const char *const failure_cause_names[FAILURE_COUNT];

// All zeros is no failure.
struct failure {
	enum failure_cause cause;
	int error_number; // of perf_event_open, or 0
	char reason[320];
	char fix[256]; // empty if there is none
};

#define FIX_BY_REPORTING "please report it with the output of 'rlprof doctor --json -'"

// These fill in `failure` and return -1. `fix` may be NULL.
int failure_set(struct failure *failure, enum failure_cause cause, const char *fix, const char *reason_format,
		...) __attribute__((format(printf, 4, 5)));
int failure_from_errno(struct failure *failure, int error_number, const char *event, bool cpu_wide);
int failure_no_pmu(struct failure *failure);
int failure_never_ran(struct failure *failure);

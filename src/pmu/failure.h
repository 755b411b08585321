// Why a source of counts cannot be used, and what the user can do about it.
#pragma once

#include <stdbool.h>

enum cause {
	CAUSE_NONE,
	CAUSE_NO_PMU,
	CAUSE_UNKNOWN_CPU,
	CAUSE_NO_EVENT,
	CAUSE_PARANOID,
	CAUSE_SECCOMP,
	CAUSE_PERMISSION,
	CAUSE_BUSY,
	CAUSE_DESCRIPTORS,
	CAUSE_REFUSED,
	CAUSE_NEVER_RAN,
	CAUSE_SELF_TEST,
	CAUSE_COUNT
};

extern const char *const cause_names[CAUSE_COUNT];

// All zeros is no failure.
struct failure {
	enum cause cause;
	int error_number; // of perf_event_open, or 0
	char reason[320];
	char fix[256]; // empty if there is none
};

#define FIX_BY_REPORTING "please report it with the output of 'rlprof doctor --json -'"

// These fill in `failure` and return -1. `fix` may be NULL.
int failure_set(struct failure *failure, enum cause cause, const char *fix, const char *reason_format, ...)
	__attribute__((format(printf, 4, 5)));
int failure_from_errno(struct failure *failure, int error_number, const char *event, bool cpu_wide);
int failure_no_pmu(struct failure *failure);
int failure_never_ran(struct failure *failure);

// A process whose threads are all held still with ptrace, for a moment.
#pragma once

#include "instrument/handover/task.h"

struct tracee {
	pid_t pid;
	struct session *session;
	struct task *tasks; // those that have ended since they were seized stay in the list
	size_t count;
};

// Whether this system lets rlprof trace its descendants.
bool tracing_is_allowed(void);

// Calls `work` with a tracee that has no tasks yet, and lets go of all that it leaves. Call it with all
// signals blocked, from the thread that waits for the program.
void tracee_visit(pid_t pid, struct session *session, void (*work)(struct tracee *, void *context),
		  void *context);

// Adds one thread and interrupts it. Returns NULL with errno set. The pointer holds until the next addition.
struct task *tracee_seize(struct tracee *tracee, pid_t id);

enum hold { HOLD_DONE, HOLD_ENDED, HOLD_REFUSED, HOLD_TIMED_OUT };

// Seizes and traps every thread that is not in the list yet.
enum hold tracee_hold(struct tracee *tracee);

// The number after `key` in /proc/ID/status, or -1. A word that is no number reads as 1, and none as 0.
long status_number(pid_t id, const char *key);

// Keeps the self-test's trials until the next boot, in a file for each host and user. A file that cannot be
// read or written costs a new self-test and nothing more.
#pragma once

#include "pmu/counters.h"
#include "pmu/trial.h"

// All zeros to begin with.
struct saved_trials {
	json_t *file;
	bool testing; // and so holding the lock
	int lock;
};

// False if the counters must be tested. Other processes then wait, until the release, and use the result.
bool saved_trials_find(struct saved_trials *saved, const char *key, struct trials *trials);
// For a test that is made regardless: waits until no other process is testing.
void saved_trials_lock(struct saved_trials *saved);
void saved_trials_put(struct saved_trials *saved, const char *key, const struct trials *trials);
// Saves what was put.
void saved_trials_release(struct saved_trials *saved);

// The name for the trials of a set, made among the `opened` counters: its own, or those of a plan. The caller
// frees it.
char *saved_trials_key(const struct event_set *set, const struct counters *opened);

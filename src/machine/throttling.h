// Finds out whether a cgroup's CPU quota held back a run.
#pragma once

#include "machine/host.h"
#include "model/notes.h"

struct throttling {
	const char *root; // see host.h
	double started;
	struct cpu_quotas quotas;
};

struct throttling throttling_start(const char *root);
// Adds a note that names the quota that throttled most since the start, if one did.
void throttling_note(const struct throttling *start, struct notes *notes);

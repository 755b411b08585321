// Reads the counts of processes out of the session file, and frees their slots for others.
#pragma once

#include "instrument/session.h"
#include "instrument/work.h"

enum { MAX_NAMED_SURVIVORS = 4 };

struct harvest {
	struct work total;
	double cpu_seconds[ACTIVITY_COUNT];
	double own_bytes, largest_own_bytes; // the runtime's memory: of all processes, and of one
	int survivor_count;
	char survivors[MAX_NAMED_SURVIVORS][NAME_BYTES];
};

// Takes the processes that have ended.
void harvest_ended(struct harvest *harvest, const struct session_file *file);
// Takes all, and notes those that are still running.
void harvest_all(struct harvest *harvest, const struct session_file *file);

// Reads the counts of processes out of the session file, and frees their slots for others.
#pragma once

#include "instrument/ledger.h"
#include "instrument/region_harvest.h"
#include "instrument/session.h"
#include "instrument/threads.h"
#include "instrument/work.h"

enum { MAX_NAMED_SURVIVORS = 4 };

// What is kept up to date while a process runs.
struct followed_process {
	struct process_files files;
	struct sharing sharing;
};

// Starts as all zeros.
struct harvest {
	struct work total;
	struct region_harvest regions;
	struct ledger ledger;
	struct thread_list threads;
	struct followed_process *followed; // by slot
	double cpu_seconds[ACTIVITY_COUNT];
	double own_bytes, largest_own_bytes; // the runtime's memory: of all processes, and of one
	int survivor_count;
	char survivors[MAX_NAMED_SURVIVORS][NAME_BYTES];
};

// Takes the processes that have ended, and follows the others. Call it before timeline_collect().
void harvest_ended(struct harvest *harvest, const struct session_file *file);
// Takes all, and notes those that are still running.
void harvest_all(struct harvest *harvest, const struct session_file *file);
void harvest_release(struct harvest *harvest);

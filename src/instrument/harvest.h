// Reads the counts of processes out of the session file, and frees their slots for others.
#pragma once

#include "instrument/excerpt_store.h"
#include "instrument/path_numbers.h"
#include "instrument/process_arrays.h"
#include "instrument/progress.h"
#include "instrument/resident_code.h"
#include "instrument/samples.h"
#include "instrument/threads.h"

enum { MAX_NAMED_SURVIVORS = 4 };

// What is kept up to date while a process runs.
struct followed_process {
	struct mapped_files files;
	struct samples samples;
	struct progress progress;
	struct resident_code resident_code;
};

// Starts as all zeros.
struct harvest {
	struct recording recording;
	struct step_clock clock;
	struct claims claims;
	struct code code;
	struct excerpt_store excerpts;
	struct call_paths paths;
	struct array_sites arrays;
	struct thread_list threads;
	struct followed_process *followed; // by slot
	double own_bytes;                  // the runtime's memory, in all processes
	struct sample_weights sample_weights;
	int survivor_count;
	char survivors[MAX_NAMED_SURVIVORS][NAME_BYTES];
};

// Takes the processes that have ended, and follows the others. Call it before slices_collect().
void harvest_ended(struct harvest *harvest, const struct session_file *file);
// Ends a step of the timeline, if it is time to.
void harvest_step(struct harvest *harvest, const struct session_file *file);
// Takes all, and notes those that are still running.
void harvest_all(struct harvest *harvest, const struct session_file *file);
void harvest_release(struct harvest *harvest);

// Credits a thread's counts to the context and the coverage that it works under. To *commit* a thread's
// counts is to credit what its counters have gained since the last time, which is done whenever the context
// or the coverage changes.
//
// Regions change the context far more often than the coverage changes. So once a program has marked one,
// translated code sets a flag beside each counter that it bumps, and committing looks only at those.
#pragma once

#include "runtime/shared/session_file.h"

struct thread;

enum { COUNTERS_PER_FLAG = 8, MAX_SWITCHES = 64 };

// Addresses are simulated some time after the fact, so the address buffer needs to know of these.
struct context_switches {
	int count;
	struct context_switch {
		uint32_t offset; // from the first entry
		uint16_t context;
	} items[MAX_SWITCHES];
};

struct instruction_counts {
	int64_t retired, inserted; // the program's, and the translator's
};

struct thread_counts {
	uint32_t lock; // any thread may commit these counts, or switch its context
	uint16_t context;
	enum coverage coverage; // the thread changes it just after committing
	struct context_switches switches;
	struct instruction_counts instructions; // of all that is committed
	_Alignas(LINE_BYTES) uint8_t flags[MAX_COUNTERS / COUNTERS_PER_FLAG];
};

// The first call has all code translated again, with flags.
void counts_start_flagging(void);
bool counts_are_flagged(void);
void counts_forked(struct thread *thread);

void counts_lock(struct thread *thread);
void counts_unlock(struct thread *thread);
// Hold the thread's lock.
void counts_switch_context(struct thread *thread, uint16_t context);

// Commits, and returns the instructions so far.
struct instruction_counts counts_commit(struct thread *thread);
// Commits, so that little is lost if the process is killed. A brief phase is too short to need that.
void counts_save(struct thread *thread);

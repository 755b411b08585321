// Which version a thread runs, and which cache models see it. Each thread goes through a cycle of its own:
//
//	usual          traced, for the last cache; or fast, while that has nothing to learn (residency.h)
//	warm, near     traced with the denser sample, to warm up the models of L1 and L2 and then to use them
//	pace traced    traced, and timed
//	pace fast      fast, and timed, to show by how much tracing slows the program just then
//	trial          traced, to show what became of the misses of such a stretch (cache_model.h)
//
// All but the first are brief. The fast half is the only time when the last cache's model misses anything, so
// it is skipped where tracing costs next to nothing. The trial comes after it, since a loop that goes round
// its array unseen would come back to a trial's lines, and they would seem to have stayed in the cache.
#pragma once

#include "runtime/recording/residency.h"
#include "runtime/recording/thread_counts.h"

enum schedule_phase { PHASE_USUAL, PHASE_WARM, PHASE_NEAR, PHASE_PACE_TRACED, PHASE_PACE_FAST, PHASE_TRIAL };

// Long beside the cost of the signal that ends it, and enough to fill L2 a few times.
enum { BRIEF_PHASE_NS = 400000 };

// How far a thread has come, or what it did in one phase.
struct thread_progress {
	uint64_t program_ns, translating_ns;
	struct instruction_counts instructions;
};

struct schedule {
	enum schedule_phase phase;
	uint64_t ends_at; // in program time
	struct thread_progress at_start, traced_half;
	uint64_t near_cost_ns; // their simulating time; subtracted as they begin and added as they end
	int64_t blind_instructions;
	bool owes_near; // the next near phases are not to be skipped
	struct residency residency;
};

void schedule_start(struct thread *thread);
// Call at a tick, after draining and accounting. Returns a pace as in struct sample_record, or 0.
uint32_t schedule_tick(struct thread *thread);
// In the usual phase: has the near phases begin at the next tick, whatever the earlier ones have cost.
void schedule_hasten_near(struct thread *thread);
// Call after draining. A system call stops the timer that would end a brief phase.
void schedule_before_syscall(struct thread *thread);
// For a thread that may be about to touch memory for the first time.
void schedule_wake(struct thread *thread);

// Each thread's private state. One mapping holds, in order: a guard page, the runtime's stack, its signal
// stack, struct thread (where the thread register points), the counters as last committed, and the counters,
// which rlprof can read.
#pragma once

#include "runtime/arch.h"
#include "runtime/base/peek.h"
#include "runtime/process/clone.h"
#include "runtime/recording/address_buffer.h"
#include "runtime/recording/allocators.h"
#include "runtime/recording/excerpts.h"
#include "runtime/recording/path_sampler.h"
#include "runtime/recording/regions.h"
#include "runtime/recording/schedule.h"
#include "runtime/recording/thread_counts.h"
#include "runtime/recording/time_sampler.h"
#include "runtime/shared/session_file.h"
#include "runtime/signals/signals.h"

struct thread {
	struct cpu cpu;
	enum version version;
	uint32_t in_use;
	uint32_t index; // of its counters in the process's slot
	struct thread *next;
	bool borrows_memory;     // a process in another's address space, which its exec does not end
	bool is_freed_by_parent; // a vfork child
	struct clone_setup clone_setup;

	// While the thread is in a system call of the program's.
	bool is_in_syscall, is_yielding;
	uintptr_t syscall_stub; // the code that left for it
	struct {
		void *start;
		size_t bytes;
	} exec_scratch; // a vfork child leaves this for its parent to unmap
	struct thread_allocations allocations;
	struct thread_signals signals;
	struct time_sampler sampler;
	struct schedule schedule;
	struct thread_excerpt excerpt;
	struct address_buffer buffer;
	struct thread_regions regions;
	struct readable_pages readable_pages;
	struct thread_paths paths;
	struct thread_counts counts;
	struct path_sampler path_sampler;
};

enum { COMMITTED_OFFSET = 5 << 18, THREAD_COUNTERS_OFFSET = COMMITTED_OFFSET + THREAD_COUNTER_BYTES };
enum { SIGNAL_STACK_BYTES = 64 << 10 };
_Static_assert(sizeof(struct thread) <= COMMITTED_OFFSET, "the counters follow the thread");

#define THREAD_OFFSET(field) ((int32_t)offsetof(struct thread, field))

static inline int64_t *thread_counters(struct thread *thread)
{
	return (int64_t *)((char *)thread + THREAD_COUNTERS_OFFSET);
}

static inline int64_t *thread_committed_counters(struct thread *thread)
{
	return (int64_t *)((char *)thread + COMMITTED_OFFSET);
}

// For the runtime's corrections. Translated code sets the flag itself.
static inline void thread_add_to_counter(struct thread *thread, uint32_t counter, int64_t amount)
{
	thread_counters(thread)[counter] += amount;
	if (counts_are_flagged())
		__atomic_store_n(&thread->counts.flags[counter / COUNTERS_PER_FLAG], 1, __ATOMIC_RELEASE);
}

// Takes an unused thread, or NULL at the limit. Its counters are not reset, and so include those of the
// threads that had it before. `parent` is NULL for the first.
struct thread *thread_acquire(const struct thread *parent);
// Binds the calling task to `thread`. Signals must be blocked.
void thread_start(struct thread *thread);
// Stops sampling and flushes what is buffered, before the task exits, execs or leaves the translator.
void thread_stop(struct thread *thread);
// In a new fork child, which has only this thread and a slot of its own.
void thread_keep_only(struct thread *thread);
// In a process that all other threads have left for good.
void thread_unmap_all_but_stack(struct thread *thread);

struct thread *thread_first(void);
bool thread_is_on_runtime_stack(const struct thread *thread, uintptr_t stack_pointer);

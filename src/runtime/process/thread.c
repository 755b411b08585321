#include "runtime/process/thread.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"

enum {
	DISTINCT_THREADS = 64,
	RUNTIME_STACK_BYTES = 128 << 10,
	BELOW_THREAD = PAGE_BYTES + RUNTIME_STACK_BYTES + SIGNAL_STACK_BYTES
};
#define MAPPING_BYTES (BELOW_THREAD + THREAD_COUNTERS_OFFSET + THREAD_COUNTER_BYTES)

static struct thread *threads;

struct thread *thread_first(void)
{
	return threads;
}

static void unmap_thread(struct thread *thread)
{
	cache_model_release(&thread->buffer.model);
	sys(SYS_munmap, (char *)thread - BELOW_THREAD, MAPPING_BYTES);
}

static struct thread *create_thread(void)
{
	if (process.record->thread_count == MAX_THREADS)
		return NULL;
	char *mapping = reserve_memory(MAPPING_BYTES, PROT_NONE);
	if (!mapping)
		return NULL;
	struct thread *thread = (struct thread *)(mapping + BELOW_THREAD);
	if (sys(SYS_mprotect, mapping + PAGE_BYTES, BELOW_THREAD - PAGE_BYTES + THREAD_COUNTERS_OFFSET,
		PROT_READ | PROT_WRITE) < 0 ||
	    !cache_model_init(&thread->buffer.model) ||
	    !process_map_counters(thread_counters(thread), process.record->thread_count)) {
		sys(SYS_munmap, mapping, MAPPING_BYTES);
		return NULL;
	}
	cpu_init(&thread->cpu, (uintptr_t)thread - SIGNAL_STACK_BYTES);
	thread->index = process.record->thread_count++;
	thread->next = threads;
	threads = thread;
	return thread;
}

// The first threads get counters of their own, so that the report can tell them apart. That must not eat into
// a limit on the program's address space.
static bool can_spare_a_thread(void)
{
	struct rlimit limit = {0};
	return process.record->thread_count < DISTINCT_THREADS &&
	       sys(SYS_getrlimit, RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

static void allow_threads(const struct thread *thread, long count)
{
	memory_limits_allow(&thread->signals.group->memory_limits, count * (long)MAPPING_BYTES,
			    count * (BELOW_THREAD + THREAD_COUNTERS_OFFSET));
}

static struct thread *create_sibling(const struct thread *parent)
{
	// The counters are mapped twice for a moment.
	allow_threads(parent, 2);
	struct thread *thread = create_thread();
	allow_threads(parent, thread ? -1 : -2);
	return thread;
}

struct thread *thread_acquire(const struct thread *parent)
{
	runtime_lock();
	struct thread *thread = threads;
	while (thread && __atomic_load_n(&thread->in_use, __ATOMIC_ACQUIRE))
		thread = thread->next;
	struct thread *fresh = NULL;
	if (!thread || can_spare_a_thread())
		fresh = parent ? create_sibling(parent) : create_thread();
	if (fresh)
		thread = fresh;
	if (thread) {
		thread->in_use = true;
		thread->cpu.exit = thread->cpu.signal_waiting = 0;
		thread->sampler = (struct time_sampler){.thinning = 1};
	}
	runtime_unlock();
	return thread;
}

void thread_start(struct thread *thread)
{
	cpu_attach(&thread->cpu);
	address_buffer_init(thread);
	allocators_thread_starts(thread);
	cache_model_locate(&thread->buffer.model);
	signals_start_thread(thread);
	call_paths_thread_starts(thread);
	struct thread_record *record = &process.data->threads[thread->index];
	record->id = (int32_t)sys(SYS_gettid);
	record->users++;
	sampler_start(thread);
}

void thread_stop(struct thread *thread)
{
	address_buffer_drain(thread);
	counts_commit(thread);
	sampler_stop(thread);
}

void thread_keep_only(struct thread *thread)
{
	// The group may lie in a thread that is about to be unmapped.
	thread->signals.own_group = *thread->signals.group;
	thread->signals.group = &thread->signals.own_group;
	for (struct thread *other = threads, *next; other; other = next) {
		next = other->next;
		if (other == thread)
			continue;
		unmap_thread(other);
		allow_threads(thread, -1);
	}
	threads = thread;
	thread->next = NULL;
	thread->index = 0;
	thread->borrows_memory = thread->is_freed_by_parent = false;
	process.record->thread_count = 1;
	allow_threads(thread, 1);
	if (!process_map_counters(thread_counters(thread), 0))
		fatal("cannot map the counters of a child process; raise ulimit -v");
	allow_threads(thread, -1);
}

void thread_unmap_all_but_stack(struct thread *thread)
{
	for (struct thread *other = threads, *next; other; other = next) {
		next = other->next;
		if (other != thread)
			unmap_thread(other);
	}
	sys(SYS_munmap, thread_committed_counters(thread), 2 * THREAD_COUNTER_BYTES);
}

bool thread_is_on_runtime_stack(const struct thread *thread, uintptr_t stack_pointer)
{
	return (uintptr_t)thread - stack_pointer <= BELOW_THREAD;
}

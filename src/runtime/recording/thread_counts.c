#include "runtime/recording/thread_counts.h"

#include <sys/mman.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/recording/records.h"
#include "runtime/translation/blocks.h"

static bool are_flagged;

static bool needs_records(const struct thread_counts *counts)
{
	return counts->context != ROOT_CONTEXT || counts->coverage != COVERAGE_LAST;
}

static void credit(struct thread_counts *counts, uint32_t counter, int64_t gain)
{
	counts->instructions.retired += gain * process.data->counters[counter].retired;
	counts->instructions.inserted += gain * process.data->counters[counter].inserted;
	struct count_record *record =
		needs_records(counts) ? records_count(counter, counts->context, counts->coverage) : NULL;
	if (record)
		__atomic_add_fetch(&record->count, gain, __ATOMIC_RELAXED);
}

static void commit_group(struct thread *thread, uint32_t first)
{
	const int64_t *counters = thread_counters(thread);
	int64_t *committed = thread_committed_counters(thread);
	for (uint32_t counter = first; counter < first + COUNTERS_PER_FLAG; counter++) {
		int64_t value = __atomic_load_n(&counters[counter], __ATOMIC_RELAXED);
		if (__builtin_expect(value == committed[counter], 1))
			continue;
		credit(&thread->counts, counter, value - committed[counter]);
		committed[counter] = value;
	}
}

static uint32_t flags_in_use(void)
{
	return align_up(process.record->counter_count, COUNTERS_PER_FLAG) / COUNTERS_PER_FLAG;
}

// A flag is set after its counter is bumped, and cleared before that is read, so no gain goes unseen.
static void commit_flagged(struct thread *thread)
{
	for (uint32_t flag = 0, end = flags_in_use(); flag < end; flag += sizeof(uint64_t)) {
		uint64_t *word = (uint64_t *)&thread->counts.flags[flag];
		if (__builtin_expect(!*word, 1))
			continue;
		for (uint64_t set = __atomic_exchange_n(word, 0, __ATOMIC_SEQ_CST); set; set &= set - 1) {
			uint32_t first = (flag + __builtin_ctzl(set) / 8) * COUNTERS_PER_FLAG;
			commit_group(thread, first);
		}
	}
}

static bool have_changed(struct thread *thread, uint32_t first)
{
	const int64_t *counters = thread_counters(thread) + first,
		      *committed = thread_committed_counters(thread) + first;
	int64_t difference = 0;
#pragma GCC unroll 8
	for (int i = 0; i < COUNTERS_PER_FLAG; i++)
		difference |= __atomic_load_n(&counters[i], __ATOMIC_RELAXED) ^ committed[i];
	return difference;
}

static void commit_changed(struct thread *thread)
{
	for (uint32_t first = 0, end = process.record->counter_count; first < end; first += COUNTERS_PER_FLAG)
		if (have_changed(thread, first))
			commit_group(thread, first);
}

static void commit(struct thread *thread)
{
	if (counts_are_flagged())
		commit_flagged(thread);
	else
		commit_changed(thread);
}

void counts_lock(struct thread *thread)
{
	enum { SPINS_BEFORE_YIELDING = 200 };
	for (int tries = 0; __atomic_exchange_n(&thread->counts.lock, 1, __ATOMIC_ACQUIRE); tries++) {
		if (tries < SPINS_BEFORE_YIELDING)
			spin_pause();
		else
			sys(SYS_sched_yield);
	}
}

void counts_unlock(struct thread *thread)
{
	__atomic_store_n(&thread->counts.lock, 0, __ATOMIC_RELEASE);
}

void counts_start_flagging(void)
{
	if (counts_are_flagged())
		return;
	runtime_lock();
	if (!are_flagged) {
		blocks_drop_range(0, INTPTR_MAX);
		for (struct thread *thread = thread_first(); thread; thread = thread->next)
			memset(thread->counts.flags, 1, flags_in_use());
		__atomic_store_n(&are_flagged, true, __ATOMIC_RELEASE);
	}
	runtime_unlock();
}

bool counts_are_flagged(void)
{
	return __atomic_load_n(&are_flagged, __ATOMIC_ACQUIRE);
}

void counts_forked(struct thread *thread)
{
	struct thread_counts *counts = &thread->counts;
	sys(SYS_madvise, thread_committed_counters(thread), THREAD_COUNTER_BYTES, MADV_DONTNEED);
	counts->lock = counts->switches.count = 0;
	counts->context = thread->buffer.model.context = ROOT_CONTEXT;
}

void counts_switch_context(struct thread *thread, uint16_t context)
{
	struct context_switches *switches = &thread->counts.switches;
	commit(thread);
	thread->counts.context = context;
	// The previous switch is overwritten if no entry has come since it, or if the list is full.
	uint32_t offset = thread->cpu.cursor - thread->buffer.start;
	if (switches->count == MAX_SWITCHES ||
	    (switches->count && switches->items[switches->count - 1].offset == offset))
		switches->count--;
	switches->items[switches->count++] = (struct context_switch){offset, context};
}

struct instruction_counts counts_commit(struct thread *thread)
{
	counts_lock(thread);
	commit(thread);
	struct instruction_counts instructions = thread->counts.instructions;
	counts_unlock(thread);
	return instructions;
}

void counts_save(struct thread *thread)
{
	if (thread->counts.context != ROOT_CONTEXT || process.session->trace_everything)
		counts_commit(thread);
}

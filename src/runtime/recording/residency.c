#include "runtime/recording/residency.h"

#include <sys/resource.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/translation/code_cache.h"

enum {
	// A thread settles after this long without a miss. New memory is noticed only at the next tick, so
	// each waking loses a few first touches. The wait doubles at each (8, 16, 32 ms...), which bounds
	// that loss.
	FIRST_QUIET_NS = 8000000,
	MOST_DOUBLINGS = 20,
	// The kernel's counts of resident pages, and the runtime's of its own, are this rough.
	UNNOTICED_BYTES = 1 << 20,
};

void residency_unsettle(void)
{
	uint64_t slice = session_now() >> SLICE_SHIFT;
	if (process.session->unsettled_slice != slice)
		process.session->unsettled_slice = slice;
}

void residency_note_eviction(void)
{
	if (!process.session->has_evicted)
		process.session->has_evicted = true;
}

uint64_t residency_own_bytes(void)
{
	const struct process_record *record = process.record;
	return arena_used() + code_cache_used() + record->block_count * sizeof(struct block_record) +
	       record->counter_count * (sizeof(struct counter_record) + 2 * sizeof(int64_t));
}

void residency_wake(struct residency *residency)
{
	residency->wakings += residency->is_settled && residency->wakings < MOST_DOUBLINGS;
	residency->is_settled = false;
	residency->seen_slice = UINT64_MAX;
}

// A process's data counts from when it has run for a while without a miss, until rlprof finds it asleep.
static bool all_fits(uint64_t resident_bytes)
{
	struct session *session = process.session;
	uint64_t before =
		__atomic_exchange_n(&process.record->resident_bytes, resident_bytes, __ATOMIC_RELAXED);
	atomic_add(&session->resident_bytes, resident_bytes - before);
	return !session->has_evicted && session->resident_bytes <= last_cache_bytes(session);
}

void residency_follow(struct residency *residency, uint64_t program_ns)
{
	struct rusage usage = {0};
	sys(SYS_getrusage, RUSAGE_THREAD, &usage);
	// Faults show memory that comes back under the peak, and the peak shows huge pages.
	uint64_t faulted = (usage.ru_minflt + usage.ru_majflt) * PAGE_BYTES, peak = usage.ru_maxrss * 1024;
	uint64_t own = residency_own_bytes();
	int64_t grown =
		MAX((int64_t)(faulted - residency->faulted_bytes), (int64_t)(peak - residency->peak_bytes)) -
		(int64_t)(own - residency->own_bytes);
	if (residency->is_settled && grown > UNNOTICED_BYTES)
		residency_unsettle();
	uint64_t slice = process.session->unsettled_slice;
	uint64_t not_data = MAX(own, process.record->code_bytes);
	bool is_quiet = residency->is_settled ||
			program_ns - residency->quiet_since >= (uint64_t)FIRST_QUIET_NS << residency->wakings;
	if (slice != residency->seen_slice || (is_quiet && !all_fits(peak - MIN(not_data, peak)))) {
		if (residency->is_settled && grown > 0)
			atomic_add(&process.session->untraced_bytes, grown);
		residency_wake(residency);
		residency->seen_slice = slice;
		residency->quiet_since = program_ns;
	} else if (is_quiet && !residency->is_settled) {
		residency->is_settled = true;
		residency->faulted_bytes = faulted;
		residency->peak_bytes = peak;
		residency->own_bytes = own;
	}
}

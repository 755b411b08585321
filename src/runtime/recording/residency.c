#include "runtime/recording/residency.h"

#include <sys/resource.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/translation/code_cache.h"

enum {
	// Growth shows only at the next tick, so each waking loses a few first touches. The wait doubles each
	// time, which bounds that loss.
	FIRST_QUIET_NS = 8000000,
	MOST_DOUBLINGS = 20,
	// The kernel's counts of resident pages, and the runtime's of its own, are this rough.
	UNNOTICED_BYTES = 1 << 20,
};

void residence_unsettle(void)
{
	uint64_t slice = session_now() >> SLICE_SHIFT;
	if (process.session->unsettled_slice != slice)
		process.session->unsettled_slice = slice;
}

void residence_note_eviction(void)
{
	if (!process.session->has_evicted)
		process.session->has_evicted = true;
}

uint64_t residence_own_bytes(void)
{
	const struct process_record *record = process.record;
	return arena_used() + code_cache_used() + record->block_count * sizeof(struct block_record) +
	       record->counter_count * (sizeof(struct counter_record) + 2 * sizeof(int64_t));
}

void residence_wake(struct residence *residence)
{
	residence->wakings += residence->is_settled && residence->wakings < MOST_DOUBLINGS;
	residence->is_settled = false;
	residence->seen_slice = UINT64_MAX;
}

static bool all_fits(uint64_t resident_bytes)
{
	struct session *session = process.session;
	uint64_t before =
		__atomic_exchange_n(&process.record->resident_bytes, resident_bytes, __ATOMIC_RELAXED);
	atomic_add(&session->resident_bytes, resident_bytes - before);
	return !session->has_evicted &&
	       session->resident_bytes <= last_cache_lines(session) * group_bytes(&session->last_sample);
}

void residence_follow(struct residence *residence, uint64_t program_ns)
{
	struct rusage usage = {0};
	sys(SYS_getrusage, RUSAGE_THREAD, &usage);
	// Faults show memory that comes back under the peak, and the peak shows huge pages.
	uint64_t faulted = (usage.ru_minflt + usage.ru_majflt) * PAGE_BYTES, peak = usage.ru_maxrss * 1024;
	uint64_t own = residence_own_bytes();
	int64_t grown =
		MAX((int64_t)(faulted - residence->faulted_bytes), (int64_t)(peak - residence->peak_bytes)) -
		(int64_t)(own - residence->own_bytes);
	if (residence->is_settled && grown > UNNOTICED_BYTES)
		residence_unsettle();
	uint64_t slice = process.session->unsettled_slice;
	if (!all_fits(peak - MIN(own, peak)) || slice != residence->seen_slice) {
		if (residence->is_settled && grown > 0)
			atomic_add(&process.session->untraced_bytes, grown);
		residence_wake(residence);
		residence->seen_slice = slice;
		residence->quiet_since = program_ns;
	} else if (!residence->is_settled &&
		   program_ns - residence->quiet_since >= (uint64_t)FIRST_QUIET_NS << residence->wakings) {
		residence->is_settled = true;
		residence->faulted_bytes = faulted;
		residence->peak_bytes = peak;
		residence->own_bytes = own;
	}
}

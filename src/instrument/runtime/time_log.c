#include "instrument/runtime/time_log.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/thread.h"

void time_log_start(const struct thread *thread)
{
	struct thread_record *record = &process.data->threads[thread->index];
	record->id = (int32_t)sys(SYS_gettid);
	record->users++;
}

void time_log_add(const struct thread *thread, uint32_t block_id, uint64_t ns, uint64_t runnable_ns)
{
	if (!ns)
		return;
	process.data->threads[thread->index].busy_ns += ns;
	// A thread that has slept may have spent most of this time long before.
	uint64_t now = session_now(), lag = MIN(MIN(ns / 2, now), 1ul << SLICE_SHIFT);
	uint32_t index = __atomic_fetch_add(&process.record->sample_count, 1, __ATOMIC_RELAXED);
	process.data->samples[index % SAMPLE_RING] = (struct sample_record){
		block_id, (now - lag) >> SLICE_SHIFT, MIN(ns, UINT32_MAX), MIN(runnable_ns, UINT32_MAX)};
}

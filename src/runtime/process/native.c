#include "runtime/process/native.h"

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/session_descriptor.h"
#include "runtime/process/thread.h"
#include "runtime/shared/handover_protocol.h"

// Hold the lock.
static void give_up_process(struct thread_group *group)
{
	if (group->is_native)
		return;
	for (struct thread *other = thread_first(); other; other = other->next)
		if (other->in_use && other->signals.group == group)
			sampler_delete_timers(other);
	memory_limits_make_final(&group->memory_limits);
	session_descriptor_give_up();
	group->is_native = true;
}

void leave_translator(struct thread *thread, enum escape_reason reason)
{
	struct thread_group *group = thread->signals.group;
	runtime_lock();
	if (!group->is_native)
		session_note_escape(process.session, reason, process.record->name);
	process.record->is_native |= !thread->borrows_memory;
	give_up_process(group);
	runtime_unlock();
}

// Returns the signal mask from before.
static uint64_t stop_for_good(struct thread *thread)
{
	uint64_t mask = 0, all = ~0ul;
	sys(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof(mask));
	thread_stop(thread);
	return mask;
}

_Noreturn void go_native(struct thread *thread)
{
	uint64_t mask = stop_for_good(thread);
	runtime_lock();
	signals_hand_back_actions(thread->signals.group, true);
	runtime_unlock();
	resume_natively(signals_hand_back_thread(thread, mask));
}

// What the runtime has reserved would count against any limit that the program sets itself later.
static void unmap_runtime(struct thread *thread)
{
	for (const struct thread *other = thread_first(); other; other = other->next)
		if (other->in_use && other->borrows_memory)
			return;
	memory_limits_hand_back(&thread->signals.group->memory_limits);
	thread_unmap_all_but_stack(thread);
	process_unmap_slot();
	release_lasting_memory();
}

void offer_to_leave(struct thread *thread)
{
	if (thread->cpu.signal_waiting || thread->borrows_memory ||
	    sys(REPORT_CALL, REPORT_MAGIC, REPORT_READY_TO_LEAVE) != ANSWER_YES)
		return;
	uint64_t mask = stop_for_good(thread);
	signals_drop_ticks(thread);
	runtime_lock();
	give_up_process(thread->signals.group);
	signals_hand_back_actions(thread->signals.group, false);
	runtime_unlock();
	struct thread_state state = {.registers = thread->cpu.registers,
				     .pc = thread->cpu.pc,
				     .signal_mask = signals_hand_back_thread(thread, mask)};
	if (sys(REPORT_CALL, REPORT_MAGIC, REPORT_LEAVING, &state) == ANSWER_YES) {
		unmap_runtime(thread);
		sys(REPORT_CALL, REPORT_MAGIC, REPORT_UNMAPPED);
	}
	// Only if rlprof has been killed is the thread still here.
	resume_natively(state.signal_mask);
}

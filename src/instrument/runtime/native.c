#include "instrument/runtime/native.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/session_descriptor.h"
#include "instrument/runtime/thread.h"

void leave_translator(struct thread *thread, enum escape_reason reason)
{
	struct thread_group *group = thread->signals.group;
	runtime_lock();
	if (!group->is_native) {
		session_note_escape(process.session, reason, process.record->name);
		for (struct thread *other = thread_first(); other; other = other->next)
			if (other->in_use && other->signals.group == group)
				sampler_delete_timers(other);
		memory_limits_make_final(&group->memory_limits);
		session_descriptor_give_up();
		group->is_native = true;
	}
	runtime_unlock();
}

_Noreturn void go_native(struct thread *thread)
{
	uint64_t mask = 0, all = ~0ul;
	sys(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof(mask));
	thread_stop(thread);
	runtime_lock();
	signals_hand_back_actions(thread->signals.group);
	runtime_unlock();
	resume_natively(signals_hand_back_thread(thread, mask));
}

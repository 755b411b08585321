// rlprof holds all threads of a process and lets each run until it is in the runtime, with the program's
// state at hand. Up to there nothing has changed, and it can give up. Then the runtime returns the signals to
// the program, and rlprof puts each thread back into the program's own code.
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "instrument/handover/address_space.h"
#include "instrument/handover/handover.h"
#include "instrument/handover/tracee.h"
#include "util/util.h"

// A thread that has written part of a buffer finishes that first. Its reader may be slow, or be held too.
static const double patience_seconds = 0.5, transfer_patience_seconds = 0.02;

static bool is_in_programs_call(struct traced_syscall call, const struct process_record *record)
{
	return call.number >= 0 && call.end == record->syscall_end;
}

static bool was_waiting(const struct task *task, const struct process_record *record)
{
	struct traced_syscall call = task_held_call(task);
	return is_in_programs_call(call, record) && call_is_suspended(call);
}

static bool was_transferring(const struct task *task, const struct process_record *record)
{
	struct traced_syscall call = task_held_call(task);
	return is_in_programs_call(call, record) && is_transfer_call(call.number) && call.result > 0;
}

// To the runtime, a call that was waiting has yet to be made. No handler may run before it is resumed, or the
// kernel would forget its deadline.
static void send_off(struct task *task, const struct process_record *record)
{
	if (was_waiting(task, record)) {
		task_set_mask(task, UINT64_MAX);
		task_skip_call(task, SYSCALL_RESTART);
	}
	task_step(task);
}

// A thread that is in a translated loop would not enter the runtime by itself, but a tick makes it.
static void send_tick(pid_t pid, const struct task *task)
{
	siginfo_t tick = {.si_signo = TICK_SIGNAL, .si_code = SI_TIMER};
	tick.si_timerid = -1;
	tick.si_value.sival_int = TICK_COOKIE;
	syscall(SYS_rt_tgsigqueueinfo, pid, task->id, TICK_SIGNAL, &tick);
}

// Returns whether the task has yet to make its report. The program's calls are left for later.
static bool advance(struct task *task, const struct process_record *record, enum report report)
{
	task_poll(task);
	if (task->event == TASK_GONE || task->event == TASK_RUNS)
		return task->event == TASK_RUNS;
	struct traced_syscall call = task_call(task);
	if (task->event == TASK_ENTERS_CALL && call_is_report(call) && call.arguments[1] == report)
		return false;
	if (task->event == TASK_ENTERS_CALL && is_in_programs_call(call, record) &&
	    !was_transferring(task, record))
		task_skip_call(task, SYSCALL_RESTART);
	task_step(task);
	return true;
}

// They all have to run at once, since one may hold a lock that another needs.
static bool advance_all(struct tracee *tracee, const struct process_record *record, enum report report)
{
	bool is_busy = false;
	for (size_t i = 0; i < tracee->count; i++)
		is_busy |= advance(&tracee->tasks[i], record, report);
	return is_busy;
}

static bool gather(struct tracee *tracee, const struct process_record *record, size_t first)
{
	double start = monotonic_seconds();
	for (size_t i = first; i < tracee->count; i++)
		send_off(&tracee->tasks[i], record);
	for (bool is_stuck = true; advance_all(tracee, record, REPORT_READY_TO_LEAVE);
	     is_stuck = !tasks_pause()) {
		if (monotonic_seconds() - start >
		    (record->transfers ? transfer_patience_seconds : patience_seconds))
			return false;
		for (size_t i = 0; is_stuck && i < tracee->count; i++)
			if (tracee->tasks[i].event == TASK_RUNS && !was_waiting(&tracee->tasks[i], record))
				send_tick(tracee->pid, &tracee->tasks[i]);
	}
	return true;
}

// The threads that were waiting go back into their calls, once no other can be holding a lock.
static void give_up(struct tracee *tracee, struct process_record *record, size_t sent_off)
{
	__atomic_add_fetch(&tracee->session->holds, 1, __ATOMIC_RELEASE);
	for (size_t i = 0; i < tracee->count; i++) {
		struct task *task = &tracee->tasks[i];
		if (i < sent_off && !was_waiting(task, record)) {
			task_interrupt(task);
			task_wait(task);
		}
		if (i >= sent_off || !was_waiting(task, record))
			task_detach(task);
	}
	while (advance_all(tracee, record, REPORT_READY_TO_LEAVE))
		tasks_pause();
	record->is_leaving = false;
	for (size_t i = 0; i < sent_off; i++)
		if (tracee->tasks[i].event != TASK_GONE)
			task_rejoin_call(&tracee->tasks[i], record->syscall_end);
}

static void put_back(struct task *task, const struct process_record *record, struct thread_state state)
{
	if (was_waiting(task, record))
		state.signal_mask = task->held_mask | (state.signal_mask & TICK_BIT);
	task_interrupt(task);
	if (task_wait(task) == TASK_TRAPPED)
		task_set_state(task, &state, was_waiting(task, record));
}

// One thread stays in the runtime a little longer, to unmap it.
static void leave(struct tracee *tracee, const struct process_record *record)
{
	for (size_t i = 0; i < tracee->count; i++) {
		task_skip_call(&tracee->tasks[i], ANSWER_YES);
		task_step(&tracee->tasks[i]);
	}
	while (advance_all(tracee, record, REPORT_LEAVING))
		tasks_pause();
	struct task *last = NULL;
	for (size_t i = 0; i < tracee->count; i++)
		last = tracee->tasks[i].event == TASK_GONE ? last : &tracee->tasks[i];
	for (struct task *task = tracee->tasks; last && task <= last; task++) {
		struct thread_state state;
		if (task->event == TASK_GONE ||
		    !task_read(task, &state, task_call(task).arguments[2], sizeof(state)))
			continue;
		if (task == last) {
			task_skip_call(task, ANSWER_YES);
			task_run_to_call(task, 0);
		}
		put_back(task, record, state);
	}
}

static bool can_leave(const struct process_record *record)
{
	return record->state == SLOT_LIVE && record->pid > 0 && record->was_taken_over &&
	       !record->is_native && !record->transfers;
}

// A process that is in the middle of an exec has a live slot, and none of the threads that go with it.
static bool has_runtime_threads(const struct tracee *tracee)
{
	for (size_t i = 0; i < tracee->count; i++)
		if (tracee->tasks[i].event != TASK_GONE &&
		    registers_obstacle(&tracee->tasks[i].held) == ESCAPE_SEGMENT)
			return true;
	return false;
}

// Threads that were being started come to light in a later round.
static void hand_back(struct tracee *tracee, void *context)
{
	struct process_record *record = context;
	size_t gathered = 0;
	enum hold hold;
	while ((hold = tracee_hold(tracee)) == HOLD_DONE && can_leave(record) &&
	       has_runtime_threads(tracee)) {
		if (gathered == tracee->count) {
			leave(tracee, record);
			record->state = SLOT_ENDED;
			return;
		}
		__atomic_add_fetch(&tracee->session->holds, 1, __ATOMIC_RELEASE);
		record->is_leaving = true;
		size_t first = gathered;
		gathered = tracee->count;
		if (!gather(tracee, record, first))
			break;
	}
	give_up(tracee, record, gathered);
	if (hold == HOLD_ENDED)
		record->state = SLOT_ENDED;
}

bool hand_back_all(struct session *session)
{
	bool any_is_left = false;
	for (uint32_t slot = 1; slot < session->slots_used && slot < MAX_PROCESSES; slot++) {
		struct process_record *record = &session->processes[slot];
		// A process that has ended may have left its number to a stranger.
		if (can_leave(record) && process_has_runtime(record->pid))
			tracee_visit(record->pid, session, hand_back, record);
		any_is_left |= record->state == SLOT_LIVE && !record->is_native &&
			       (!record->pid || process_has_runtime(record->pid));
	}
	return any_is_left;
}

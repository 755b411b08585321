#include "runtime/signals/delivery.h"

#include "runtime/base/base.h"
#include "runtime/process/native.h"
#include "runtime/shared/handover_protocol.h"
#include "runtime/signals/recover.h"

#define NEVER_DEFERRED (TICK_BIT | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))

static void use_default_action(int number)
{
	sys(SYS_rt_sigaction, number, &(struct kernel_action){0}, 0, sizeof(uint64_t));
}

_Noreturn void die_of_segmentation_fault(void)
{
	use_default_action(SIGSEGV);
	signals_set_mask(~SIGNAL_BIT(SIGSEGV));
	sys(SYS_tkill, sys(SYS_gettid), SIGSEGV);
	fatal("a signal frame does not fit on the program's stack");
}

static bool is_ignored_by_default(int number)
{
	return number == SIGCHLD || number == SIGURG || number == SIGWINCH || number == SIGCONT;
}

static bool stops_by_default(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// The signal comes again when the runtime's handler returns. If it kills, it does so in the program's own
// code, so that a core file shows that.
static void take_default_action(struct thread *thread, const struct arrival *arrival,
				struct signal_context *context)
{
	int number = arrival->info.si_signo;
	if (is_ignored_by_default(number))
		return;
	if (!stops_by_default(number)) {
		thread_stop(thread);
		context_from_cpu(context, &thread->cpu);
		context->mask = ~SIGNAL_BIT(number);
	}
	use_default_action(number);
	signals_queue_to_self(&arrival->info);
}

// Returns false if the frame does not fit.
static bool enter_handler(struct thread *thread, const struct arrival *arrival,
			  const struct kernel_action *action, struct signal_context *context)
{
	struct thread_signals *signals = &thread->signals;
	struct handler_call call = {
		.handler = action->handler, .restorer = action->restorer, .info = &arrival->info};
	bool is_on_stack = signals_is_on_stack(thread, cpu_stack_pointer(&thread->cpu));
	if ((action->flags & SA_ONSTACK) && signals->stack.ss_size && !is_on_stack)
		call.stack_top = (uintptr_t)signals->stack.ss_sp + signals->stack.ss_size;
	if (call.stack_top || is_on_stack)
		call.stack_limit = (uintptr_t)signals->stack.ss_sp;

	struct signal_context saved = *context;
	saved.stack = signals->stack;
	saved.mask |= signals->blocks_tick_signal ? TICK_BIT : 0;
	if (!signal_frame_push(&thread->cpu, &saved, &call))
		return false;
	if (signals->stack.ss_flags & SS_AUTODISARM)
		signals->stack = (stack_t){.ss_flags = SS_DISABLE};

	uint64_t added = action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(arrival->info.si_signo));
	signals->blocks_tick_signal |= (added & TICK_BIT) != 0;
	context->mask = (arrival->active_mask | added) & ~TICK_BIT;
	context_reset_floating_point(context);
	return true;
}

static bool try_to_deliver(struct thread *thread, const struct arrival *arrival,
			   struct signal_context *context)
{
	struct thread_group *group = thread->signals.group;
	int number = arrival->info.si_signo;
	runtime_lock();
	struct kernel_action action = group->actions[number], reset = action;
	reset.handler = HANDLER_DEFAULT;
	if (action.handler > HANDLER_IGNORE && (action.flags & SA_RESETHAND))
		signals_set_action(group, number, &reset);
	runtime_unlock();

	context->mask = arrival->saved_mask & ~TICK_BIT;
	if (action.handler == HANDLER_DEFAULT)
		take_default_action(thread, arrival, context);
	else if (action.handler != HANDLER_IGNORE)
		return enter_handler(thread, arrival, &action, context);
	return true;
}

// The program's state is in thread->cpu, and `context` leads to the dispatcher.
static void deliver(struct thread *thread, const struct arrival *arrival, struct signal_context *context)
{
	if (try_to_deliver(thread, arrival, context))
		return;
	// As the kernel does, turn it into a SIGSEGV, whose handler may have a stack of its own.
	struct arrival overflow = *arrival;
	overflow.info = (siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL};
	bool can_be_handled = arrival->info.si_signo != SIGSEGV &&
			      !(arrival->active_mask & SIGNAL_BIT(SIGSEGV)) &&
			      thread->signals.group->actions[SIGSEGV].handler != HANDLER_IGNORE;
	if (!can_be_handled || !try_to_deliver(thread, &overflow, context))
		die_of_segmentation_fault();
}

static void capture(struct thread *thread, struct signal_context *context, enum whereabouts whereabouts)
{
	recover_state(thread, context, whereabouts);
	context_enter_runtime(context, &thread->cpu);
}

static void tick_in_fragment(struct thread *thread, struct signal_context *context)
{
	uintptr_t address = context_pc(context);
	bool leaves_first =
		thread->signals.group->is_native || process.record->is_leaving || must_reenter(address);
	context_to_cpu(&thread->cpu, context);
	struct position position = position_at(&thread->cpu, address);
	if (leaves_first)
		capture(thread, context, IN_FRAGMENT);
	else
		save_loop_count(thread, context);
	struct sample sample = sample_at(address);
	sample.path = path_samples_tick(thread, &position, sample.step);
	uint64_t before_ns = thread->sampler.program_ns;
	sampler_tick(thread, sample);
	bool begins_excerpt = !sample.is_spinning &&
			      excerpt_is_due(thread, sample.block, thread->sampler.program_ns - before_ns);
	if (!leaves_first && (begins_excerpt || thread->version != fragment_at(address)->version))
		capture(thread, context, IN_FRAGMENT);
}

static void on_tick(struct thread *thread, int timer_id, struct signal_context *context,
		    enum whereabouts whereabouts)
{
	thread->signals.saw_hidden_signal = true;
	if (excerpt_is_open(&thread->excerpt))
		return;
	bool is_in_syscall = whereabouts == AFTER_SYSCALL && thread->is_in_syscall;
	if (!is_in_syscall && whereabouts != IN_FRAGMENT && whereabouts != IN_NATIVE_CODE)
		return;
	if (is_in_syscall)
		sampler_after_syscall(thread);
	else
		sampler_enter_for_tick(thread, timer_id);
	if (whereabouts == IN_FRAGMENT)
		tick_in_fragment(thread, context);
	else if (is_in_syscall)
		sampler_tick(thread, (struct sample){.block = sample_at(thread->syscall_stub).block,
						     .path = path_samples_here(thread),
						     .is_spinning = thread->is_yielding});
	else if (context_pc(context) != thread->cpu.pc)
		leave_translator(thread, ESCAPE_INSTRUCTION);
	if (whereabouts == IN_NATIVE_CODE && thread->signals.group->is_native)
		capture(thread, context, whereabouts);
	sampler_leave_runtime(thread);
}

static void defer(struct thread *thread, const struct arrival *arrival, struct signal_context *context,
		  enum whereabouts whereabouts)
{
	if (signal_is_fault(&arrival->info))
		fatal("the translator crashed; please report this, with the program that caused it");
	thread->signals.waiting = *arrival;
	thread->cpu.signal_waiting = true;
	context->mask = ~NEVER_DEFERRED;
	if (whereabouts == BEFORE_SYSCALL)
		context_set_pc(context, guest_syscall_restart);
}

static void on_programs_signal(struct thread *thread, struct arrival *arrival, struct signal_context *context,
			       enum whereabouts whereabouts)
{
	struct thread_signals *signals = &thread->signals;
	int number = arrival->info.si_signo;
	if (number == TICK_SIGNAL && (signals->blocks_tick_signal || thread->cpu.signal_waiting)) {
		signals->held = arrival->info;
		signals->holds_tick_signal = signals->saw_hidden_signal = true;
	} else if (thread->cpu.signal_waiting && !signal_is_fault(&arrival->info)) {
		signals_queue_to_self(&arrival->info);
		context->mask |= SIGNAL_BIT(number);
	} else if (!can_recover(whereabouts)) {
		defer(thread, arrival, context, whereabouts);
	} else {
		sampler_enter_runtime(thread);
		uintptr_t code_address = context_pc(context);
		capture(thread, context, whereabouts);
		if (signal_is_fault(&arrival->info) && (uintptr_t)arrival->info.si_addr == code_address)
			arrival->info.si_addr = (void *)thread->cpu.pc;
		deliver(thread, arrival, context);
		sampler_leave_runtime(thread);
	}
}

// A program that sets the trap flag would be stopped at inserted instructions too.
static void on_single_step(struct thread *thread, struct signal_context *context,
			   enum whereabouts whereabouts)
{
	capture(thread, context, whereabouts);
	leave_translator(thread, ESCAPE_DEBUGGER);
}

void on_signal(int number, siginfo_t *info, struct signal_context *context)
{
	struct thread *thread = current_thread();
	enum whereabouts whereabouts = find_whereabouts(thread, context);
	if (signal_is_fault(info) && context_pc(context) == (uintptr_t)guest_copy_access) {
		context_set_pc(context, guest_copy_failed);
	} else if (signals_is_tick(info)) {
		on_tick(thread, info->si_timerid, context, whereabouts);
	} else if (number == TICK_SIGNAL && info->si_code == SI_USER &&
		   context_pc(context) == (uintptr_t)resume_signalled) {
		thread->cpu.signal_waiting = false;
		capture(thread, context, whereabouts);
		deliver(thread, &thread->signals.waiting, context);
	} else if (number == SIGTRAP && info->si_code == TRAP_TRACE && can_recover(whereabouts)) {
		on_single_step(thread, context, whereabouts);
	} else {
		struct arrival arrival = {*info, context->mask, context->mask};
		on_programs_signal(thread, &arrival, context, whereabouts);
	}
}

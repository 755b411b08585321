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

// Queues the signal again with the default action, so that the kernel acts on it when the runtime's handler
// returns. A fatal signal then finds the thread at the program's own pc, which a core file shows.
static void take_default_action(struct thread *thread, const struct pending_signal *pending,
				struct signal_context *context)
{
	int number = pending->info.si_signo;
	if (is_ignored_by_default(number))
		return;
	if (!stops_by_default(number)) {
		thread_stop(thread);
		context_from_cpu(context, &thread->cpu);
		context->mask = ~SIGNAL_BIT(number);
	}
	use_default_action(number);
	signals_queue_to_self(&pending->info);
}

// Returns false if the frame does not fit.
static bool enter_handler(struct thread *thread, const struct pending_signal *pending,
			  const struct kernel_action *action, struct signal_context *context)
{
	struct thread_signals *signals = &thread->signals;
	struct handler_call call = {
		.handler = action->handler, .restorer = action->restorer, .info = &pending->info};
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

	uint64_t added = action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(pending->info.si_signo));
	signals->blocks_tick_signal |= (added & TICK_BIT) != 0;
	context->mask = (pending->active_mask | added) & ~TICK_BIT;
	context_reset_floating_point(context);
	return true;
}

static bool try_to_deliver(struct thread *thread, const struct pending_signal *pending,
			   struct signal_context *context)
{
	struct thread_group *group = thread->signals.group;
	int number = pending->info.si_signo;
	runtime_lock();
	struct kernel_action action = group->actions[number], reset = action;
	reset.handler = HANDLER_DEFAULT;
	if (action.handler > HANDLER_IGNORE && (action.flags & SA_RESETHAND))
		signals_set_action(group, number, &reset);
	runtime_unlock();

	context->mask = pending->saved_mask & ~TICK_BIT;
	if (action.handler == HANDLER_DEFAULT)
		take_default_action(thread, pending, context);
	else if (action.handler != HANDLER_IGNORE)
		return enter_handler(thread, pending, &action, context);
	return true;
}

// The program's state is in thread->cpu, and `context` leads to the dispatcher.
static void deliver(struct thread *thread, const struct pending_signal *pending,
		    struct signal_context *context)
{
	if (try_to_deliver(thread, pending, context))
		return;
	// As the kernel does, turn it into a SIGSEGV, whose handler may have a stack of its own.
	struct pending_signal overflow = *pending;
	overflow.info = (siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL};
	bool can_be_handled = pending->info.si_signo != SIGSEGV &&
			      !(pending->active_mask & SIGNAL_BIT(SIGSEGV)) &&
			      thread->signals.group->actions[SIGSEGV].handler != HANDLER_IGNORE;
	if (!can_be_handled || !try_to_deliver(thread, &overflow, context))
		die_of_segmentation_fault();
}

static void capture(struct thread *thread, struct signal_context *context, enum thread_location location)
{
	recover_state(thread, context, location);
	context_enter_runtime(context, &thread->cpu);
}

static void tick_in_fragment(struct thread *thread, struct signal_context *context)
{
	uintptr_t address = context_pc(context);
	bool leaves_first =
		thread->signals.group->is_native || process.record->is_leaving || must_reenter(address);
	context_to_cpu(&thread->cpu, context);
	struct fragment_position position = position_at(&thread->cpu, address);
	if (leaves_first)
		capture(thread, context, IN_FRAGMENT);
	else
		save_loop_count(thread, context);
	struct tick_sample sample = sample_at(address);
	sample.path = path_sampler_tick(thread, &position, sample.step);
	uint64_t before_ns = thread->sampler.program_ns;
	sampler_tick(thread, sample);
	bool begins_excerpt = !sample.is_spinning &&
			      excerpt_is_due(thread, sample.block, thread->sampler.program_ns - before_ns);
	if (!leaves_first && (begins_excerpt || thread->version != fragment_at(address)->version))
		capture(thread, context, IN_FRAGMENT);
}

static void on_tick(struct thread *thread, int timer_id, struct signal_context *context,
		    enum thread_location location)
{
	thread->signals.saw_hidden_signal = true;
	if (excerpt_is_open(&thread->excerpt))
		return;
	bool is_in_syscall = location == AFTER_SYSCALL && thread->is_in_syscall;
	if (!is_in_syscall && location != IN_FRAGMENT && location != IN_NATIVE_CODE)
		return;
	if (is_in_syscall)
		sampler_after_syscall(thread);
	else
		sampler_enter_for_tick(thread, timer_id);
	if (location == IN_FRAGMENT)
		tick_in_fragment(thread, context);
	else if (is_in_syscall)
		sampler_tick(thread, (struct tick_sample){.block = sample_at(thread->syscall_stub).block,
							  .path = path_sampler_here(thread),
							  .is_spinning = thread->is_yielding});
	else if (context_pc(context) != thread->cpu.pc)
		leave_translator(thread, ESCAPE_INSTRUCTION);
	if (location == IN_NATIVE_CODE && thread->signals.group->is_native)
		capture(thread, context, location);
	sampler_leave_runtime(thread);
}

static void defer(struct thread *thread, const struct pending_signal *pending, struct signal_context *context,
		  enum thread_location location)
{
	if (signal_is_fault(&pending->info))
		fatal("the translator crashed; please report this, with the program that caused it");
	thread->signals.waiting = *pending;
	thread->cpu.signal_waiting = true;
	context->mask = ~NEVER_DEFERRED;
	if (location == BEFORE_SYSCALL)
		context_set_pc(context, guest_syscall_restart);
}

static void on_programs_signal(struct thread *thread, struct pending_signal *pending,
			       struct signal_context *context, enum thread_location location)
{
	struct thread_signals *signals = &thread->signals;
	int number = pending->info.si_signo;
	if (number == TICK_SIGNAL && (signals->blocks_tick_signal || thread->cpu.signal_waiting)) {
		signals->held = pending->info;
		signals->holds_tick_signal = signals->saw_hidden_signal = true;
	} else if (thread->cpu.signal_waiting && !signal_is_fault(&pending->info)) {
		signals_queue_to_self(&pending->info);
		context->mask |= SIGNAL_BIT(number);
	} else if (!can_recover(location)) {
		defer(thread, pending, context, location);
	} else {
		sampler_enter_runtime(thread);
		uintptr_t code_address = context_pc(context);
		capture(thread, context, location);
		if (signal_is_fault(&pending->info) && (uintptr_t)pending->info.si_addr == code_address)
			pending->info.si_addr = (void *)thread->cpu.pc;
		deliver(thread, pending, context);
		sampler_leave_runtime(thread);
	}
}

// A program that sets the trap flag would be stopped at inserted instructions too.
static void on_single_step(struct thread *thread, struct signal_context *context,
			   enum thread_location location)
{
	capture(thread, context, location);
	leave_translator(thread, ESCAPE_DEBUGGER);
}

void on_signal(int number, siginfo_t *info, struct signal_context *context)
{
	struct thread *thread = current_thread();
	enum thread_location location = find_location(thread, context);
	if (signal_is_fault(info) && context_pc(context) == (uintptr_t)guest_copy_access) {
		context_set_pc(context, guest_copy_failed);
	} else if (signals_is_tick(info)) {
		on_tick(thread, info->si_timerid, context, location);
	} else if (number == TICK_SIGNAL && info->si_code == SI_USER &&
		   context_pc(context) == (uintptr_t)resume_signalled) {
		thread->cpu.signal_waiting = false;
		capture(thread, context, location);
		deliver(thread, &thread->signals.waiting, context);
	} else if (number == SIGTRAP && info->si_code == TRAP_TRACE && can_recover(location)) {
		on_single_step(thread, context, location);
	} else {
		struct pending_signal pending = {*info, context->mask, context->mask};
		on_programs_signal(thread, &pending, context, location);
	}
}

#include "runtime/signals/signals.h"

#include <linux/sched.h>

#include "runtime/base/base.h"
#include "runtime/process/thread.h"
#include "runtime/signals/delivery.h"

enum { KERNEL_SA_RESTORER = 0x04000000, KERNEL_MIN_STACK = 2048 };
#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

// The runtime takes these even where the program has no handler: it needs the first for sampling, the next
// two for bad pointers passed to system calls, and the faults to leave exact counts and a true core file.
static const int always_handled[] = {TICK_SIGNAL, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};

static long kernel_sigaction(int number, const struct kernel_action *action, struct kernel_action *old)
{
	return sys(SYS_rt_sigaction, number, action, old, sizeof(uint64_t));
}

static void change_mask(int how, uint64_t mask)
{
	sys(SYS_rt_sigprocmask, how, &mask, 0, sizeof(mask));
}

static bool needs_runtime_handler(int number, const struct kernel_action *action)
{
	for (size_t i = 0; i < ARRAY_LENGTH(always_handled); i++)
		if (number == always_handled[i] && action->handler == HANDLER_DEFAULT)
			return true;
	return action->handler > HANDLER_IGNORE || number == TICK_SIGNAL;
}

void signals_set_action(struct thread_group *group, int number, const struct kernel_action *action)
{
	unsigned long kept_flags = action->flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT);
	struct kernel_action runtimes = {.handler = (uintptr_t)signal_arrived,
					 .flags = SA_SIGINFO | SA_ONSTACK | KERNEL_SA_RESTORER | kept_flags |
						  (number == TICK_SIGNAL ? SA_RESTART : 0),
					 .restorer = (uintptr_t)return_from_signal,
					 .mask = ~0ul};
	group->actions[number] = *action;
	group->actions[number].mask &= ~UNBLOCKABLE;
	kernel_sigaction(
		number, !group->has_own_actions && needs_runtime_handler(number, action) ? &runtimes : action,
		NULL);
}

static struct kernel_action programs_action(const struct thread_group *group, int number)
{
	struct kernel_action action = {0};
	kernel_sigaction(number, NULL, &action);
	return action.handler == (uintptr_t)signal_arrived ? group->actions[number] : action;
}

static void take_over_actions(struct thread_group *group)
{
	for (size_t i = 0; i < ARRAY_LENGTH(always_handled); i++) {
		struct kernel_action action = programs_action(group, always_handled[i]);
		signals_set_action(group, always_handled[i], &action);
	}
}

void signals_take_over_handlers(struct thread_group *group)
{
	take_over_actions(group);
	for (int number = 1; number <= SIGNAL_COUNT; number++) {
		struct kernel_action action = programs_action(group, number);
		if (action.handler > HANDLER_IGNORE)
			signals_set_action(group, number, &action);
	}
}

void signals_init(struct thread *thread)
{
	static struct thread_group first_group;
	uint64_t mask = 0;
	sys(SYS_rt_sigprocmask, SIG_BLOCK, 0, &mask, sizeof(mask));
	thread->signals.group = &first_group;
	thread->signals.stack = (stack_t){.ss_flags = SS_DISABLE};
	thread->signals.blocks_tick_signal = mask & SIGNAL_BIT(TICK_SIGNAL);
	cpu_attach(&thread->cpu);
	take_over_actions(&first_group);
	change_mask(SIG_UNBLOCK, SIGNAL_BIT(TICK_SIGNAL));
}

void signals_inherit(struct thread *child, const struct thread *parent, uint64_t clone_flags)
{
	struct thread_signals *signals = &child->signals;
	signals->group = parent->signals.group;
	if (!(clone_flags & CLONE_SIGHAND)) {
		signals->own_group = *signals->group;
		signals->group = &signals->own_group;
	}
	signals->stack =
		clone_flags & CLONE_VFORK ? parent->signals.stack : (stack_t){.ss_flags = SS_DISABLE};
	signals->blocks_tick_signal = parent->signals.blocks_tick_signal;
}

void signals_forget_handlers(struct thread *thread)
{
	struct thread_group *group = thread->signals.group;
	struct kernel_action tick = {.handler = group->actions[TICK_SIGNAL].handler == HANDLER_IGNORE};
	take_over_actions(group);
	signals_set_action(group, TICK_SIGNAL, &tick);
}

stack_t signals_runtime_stack(struct thread *thread)
{
	return (stack_t){.ss_sp = (char *)thread - SIGNAL_STACK_BYTES, .ss_size = SIGNAL_STACK_BYTES};
}

void signals_start_thread(struct thread *thread)
{
	stack_t stack = signals_runtime_stack(thread);
	sys(SYS_sigaltstack, &stack);
	thread->signals.holds_tick_signal = false;
}

bool signals_block_all(uint64_t *old_mask)
{
	uint64_t all = ~0ul;
	const uint64_t arguments[6] = {SIG_BLOCK, (uintptr_t)&all, (uintptr_t)old_mask, sizeof(all)};
	return guest_syscall(SYS_rt_sigprocmask, arguments) != SYSCALL_RESTART;
}

void signals_set_mask(uint64_t mask)
{
	change_mask(SIG_SETMASK, mask);
}

void signals_queue_to_self(const siginfo_t *info)
{
	sys(SYS_rt_tgsigqueueinfo, sys(SYS_getpid), sys(SYS_gettid), info->si_signo, info);
}

void signals_before_exec(struct thread *thread)
{
	const struct kernel_action *action = &thread->signals.group->actions[TICK_SIGNAL];
	if (action->handler == HANDLER_IGNORE)
		kernel_sigaction(TICK_SIGNAL, action, NULL);
	if (thread->signals.blocks_tick_signal)
		change_mask(SIG_BLOCK, SIGNAL_BIT(TICK_SIGNAL));
}

void signals_after_failed_exec(struct thread *thread)
{
	struct thread_group *group = thread->signals.group;
	runtime_lock();
	signals_set_action(group, TICK_SIGNAL, &group->actions[TICK_SIGNAL]);
	runtime_unlock();
	change_mask(SIG_UNBLOCK, SIGNAL_BIT(TICK_SIGNAL));
}

bool signals_is_tick(const siginfo_t *info)
{
	return info->si_signo == TICK_SIGNAL && info->si_code == SI_TIMER &&
	       info->si_value.sival_int == TICK_COOKIE;
}

void signals_drop_ticks(struct thread *thread)
{
	uint64_t set = TICK_BIT;
	siginfo_t info = {0};
	while (sys(SYS_rt_sigtimedwait, &set, &info, &(struct timespec){0}, sizeof(set)) > 0) {
		if (signals_is_tick(&info))
			continue;
		thread->signals.held = info;
		thread->signals.holds_tick_signal = true;
	}
}

void signals_hand_back_actions(struct thread_group *group, bool may_have_ticks)
{
	if (group->has_own_actions)
		return;
	group->has_own_actions = true;
	// Ignoring it for a moment discards the ticks that are on their way to other threads.
	if (may_have_ticks)
		kernel_sigaction(TICK_SIGNAL, &(struct kernel_action){.handler = HANDLER_IGNORE}, NULL);
	for (int number = 1; number <= SIGNAL_COUNT; number++) {
		struct kernel_action action =
			number == TICK_SIGNAL ? group->actions[number] : programs_action(group, number);
		// Setting a default action again could discard a pending signal.
		if (needs_runtime_handler(number, &action))
			kernel_sigaction(number, &action, NULL);
	}
}

uint64_t signals_hand_back_thread(struct thread *thread, uint64_t mask)
{
	struct thread_signals *signals = &thread->signals;
	sys(SYS_sigaltstack, &signals->stack);
	if (thread->cpu.signal_waiting) {
		signals_queue_to_self(&signals->waiting.info);
		mask = signals->waiting.saved_mask;
	}
	if (signals->holds_tick_signal)
		signals_queue_to_self(&signals->held);
	return (mask & ~TICK_BIT) | (signals->blocks_tick_signal ? TICK_BIT : 0);
}

long emulate_sigaction(struct thread *thread, const uint64_t arguments[6])
{
	int number = (int)arguments[0];
	const void *new_address = (const void *)arguments[1];
	void *old_address = (void *)arguments[2];
	if (number < 1 || number > SIGNAL_COUNT || (SIGNAL_BIT(number) & UNBLOCKABLE) ||
	    arguments[3] != sizeof(uint64_t))
		return guest_syscall(SYS_rt_sigaction, arguments);

	struct kernel_action action;
	if (new_address && !guest_copy(&action, new_address, sizeof(action)))
		return -EFAULT;
	runtime_lock();
	struct kernel_action old = programs_action(thread->signals.group, number);
	if (new_address)
		signals_set_action(thread->signals.group, number, &action);
	runtime_unlock();
	return old_address && !guest_copy(old_address, &old, sizeof(old)) ? -EFAULT : 0;
}

long emulate_sigprocmask(struct thread *thread, const uint64_t arguments[6])
{
	struct thread_signals *signals = &thread->signals;
	int how = (int)arguments[0];
	// Unwinders ask this way whether an address is readable, also where a fault would be fatal.
	if (arguments[1] && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
		return guest_syscall(SYS_rt_sigprocmask, arguments);
	uint64_t set = 0, old = 0;
	if (arguments[1] && !guest_copy(&set, (const void *)arguments[1], sizeof(set)))
		return -EFAULT;
	uint64_t real_set = set & ~SIGNAL_BIT(TICK_SIGNAL);
	const uint64_t real_arguments[6] = {how, arguments[1] ? (uintptr_t)&real_set : 0, (uintptr_t)&old,
					    arguments[3]};
	long result = guest_syscall(SYS_rt_sigprocmask, real_arguments);
	if (result != 0)
		return result;

	old |= signals->blocks_tick_signal ? SIGNAL_BIT(TICK_SIGNAL) : 0;
	bool names_tick = set & SIGNAL_BIT(TICK_SIGNAL);
	if (arguments[1] && (how == SIG_SETMASK || names_tick))
		signals->blocks_tick_signal = names_tick && how != SIG_UNBLOCK;
	return arguments[2] && !guest_copy((void *)arguments[2], &old, sizeof(old)) ? -EFAULT : 0;
}

bool signals_is_on_stack(const struct thread *thread, uintptr_t stack_pointer)
{
	const stack_t *stack = &thread->signals.stack;
	return !(stack->ss_flags & SS_AUTODISARM) &&
	       stack_pointer - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

static long set_stack(struct thread *thread, stack_t stack)
{
	int mode = stack.ss_flags & ~SS_AUTODISARM;
	if (signals_is_on_stack(thread, cpu_stack_pointer(&thread->cpu)))
		return -EPERM;
	if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
		return -EINVAL;
	if (mode != SS_DISABLE && stack.ss_size < KERNEL_MIN_STACK)
		return -ENOMEM;
	stack.ss_flags &= ~SS_ONSTACK;
	thread->signals.stack = mode == SS_DISABLE ? (stack_t){.ss_flags = stack.ss_flags} : stack;
	return 0;
}

long emulate_sigaltstack(struct thread *thread, const uint64_t arguments[6])
{
	stack_t old = thread->signals.stack, stack;
	old.ss_flags |= signals_is_on_stack(thread, cpu_stack_pointer(&thread->cpu)) ? SS_ONSTACK : 0;
	if (arguments[0]) {
		long result = guest_copy(&stack, (const void *)arguments[0], sizeof(stack))
				      ? set_stack(thread, stack)
				      : -EFAULT;
		if (result < 0)
			return result;
	}
	return arguments[1] && !guest_copy((void *)arguments[1], &old, sizeof(old)) ? -EFAULT : 0;
}

// The kernel restores the extended state and the mask, from a context that leads back into the runtime.
long emulate_sigreturn(struct thread *thread)
{
	struct signal_context context;
	if (!signals_block_all(NULL))
		return SYSCALL_RESTART;
	if (!signal_frame_pop(&thread->cpu, &context))
		die_of_segmentation_fault();
	set_stack(thread, context.stack);
	context.stack = signals_runtime_stack(thread);
	thread->signals.blocks_tick_signal = context.mask & SIGNAL_BIT(TICK_SIGNAL);
	context.mask &= ~SIGNAL_BIT(TICK_SIGNAL);
	context_enter_runtime(&context, &thread->cpu);
	sampler_leave_runtime(thread);
	load_context(&context);
}

#include "launch/signals.h"

#include <stddef.h>

static sigset_t inherited_mask;
static struct sigaction inherited_child_action;

void signals_record_inherited(void)
{
	sigprocmask(SIG_SETMASK, NULL, &inherited_mask);
	// With SIGCHLD ignored, the kernel would discard the program's exit status.
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_child_action);
	signals_unblock(false);
}

void signals_restore_inherited(void)
{
	sigaction(SIGCHLD, &inherited_child_action, NULL);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

void signals_block_all(void)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
}

int signals_take(siginfo_t *signal, const struct timespec *timeout)
{
	sigset_t all;
	sigfillset(&all);
	return sigtimedwait(&all, signal, timeout);
}

bool signal_asks_for_end(int signal_number)
{
	return signal_number == SIGINT || signal_number == SIGQUIT || signal_number == SIGTERM ||
	       signal_number == SIGHUP;
}

void signals_unblock(bool interrupted)
{
	sigset_t mask = inherited_mask;
	sigaddset(&mask, SIGPIPE);
	sigaddset(&mask, SIGXFSZ);
	for (int signal_number = 1; interrupted && signal_number < NSIG; signal_number++)
		if (signal_asks_for_end(signal_number))
			sigaddset(&mask, signal_number);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

void signals_take_default_action(int signal_number)
{
	struct sigaction old_action = {0};
	sigset_t only, old_mask;
	sigemptyset(&only);
	sigaddset(&only, signal_number);
	sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, &old_action);
	raise(signal_number);
	sigprocmask(SIG_UNBLOCK, &only, &old_mask);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	sigaction(signal_number, &old_action, NULL);
}

// rlprof's own signal state. It installs no handlers: while the program runs, it blocks every signal and
// takes them one by one.
#pragma once

#include <signal.h>
#include <stdbool.h>

void signals_record_inherited(void);
// In the child, before its exec.
void signals_restore_inherited(void);

void signals_block_all(void);
// Returns the number of the next signal, or -1 if none came in time. With NULL, waits for as long as it
// takes.
int signals_take(siginfo_t *signal, const struct timespec *timeout);
// After an interruption the signals that ask for an end stay blocked, or a second Ctrl-C would cost the
// report.
void signals_unblock(bool interrupted);

bool signal_asks_for_end(int signal_number);

// Stops or ends rlprof, as the signal does by default.
void signals_take_default_action(int signal_number);

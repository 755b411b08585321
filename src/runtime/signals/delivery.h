// The one real signal handler. A signal that finds the thread in translated code is delivered to the program
// at once. One that finds it in the runtime waits, with all others blocked, until the thread resumes.
#pragma once

#include "runtime/arch.h"

void on_signal(int number, siginfo_t *info, struct signal_context *context);

// As the kernel does when it cannot push or pop a signal frame.
_Noreturn void die_of_segmentation_fault(void);

// The way out for what cannot be translated: the process goes on natively, and is reported as uncounted.
#pragma once

#include "runtime/shared/session_file.h"

struct thread;

// Each thread of the process leaves when it next enters the dispatcher.
void leave_translator(struct thread *thread, enum escape_reason reason);
_Noreturn void go_native(struct thread *thread);

// At the end of --duration, all threads leave at once; see handover/hand_back.c. Returns if they cannot yet.
void offer_to_leave(struct thread *thread);

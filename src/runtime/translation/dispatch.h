// Decides what a thread does after it has left translated code, and where it goes back in.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

// Called by enter_runtime. Returns the address to resume at.
uintptr_t dispatch(struct thread *thread);

// Whether a limit forbids further translation. Hold the lock.
bool dispatch_is_out_of_room(void);

// When rlprof stops a thread, the kernel cuts short a write to a full pipe and the like. The program would
// never have seen that, so the runtime moves the rest.
#pragma once

#include <stdint.h>

struct thread;

// For a call that returned `done`. Returns what it would have, had it not been stopped.
long partial_io_finish(struct thread *thread, long number, const uint64_t arguments[6], long done);

// What starting a program and taking over a running one have in common.
#pragma once

#include <stdint.h>

struct thread;

// Call this before anything else.
void start_relocate(void);
// Maps all that the runtime needs, and returns its first thread, or NULL.
struct thread *start_set_up(int session_fd, int replaced_slot, const char *name, uint64_t capabilities);

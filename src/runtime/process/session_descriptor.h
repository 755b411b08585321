// An exec needs a descriptor for the session file, and gets one through rlprof's /proc entry. That is out of
// reach from another user namespace or under another /proc, so a process that is about to go there keeps a
// descriptor, as do all that it starts. The program must not notice it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

// A new descriptor for the session file, or -1 if rlprof is gone or out of reach.
int session_descriptor_open(void);

// Call before a clone or unshare with these flags.
void session_descriptor_prepare_for(uint64_t namespace_flags);
void session_descriptor_keep_copy(int fd);
bool session_descriptor_is_kept(void);
// For a program that has run out of descriptors, or goes on natively. Returns false if none was kept.
bool session_descriptor_give_up(void);

// These calls go as if the kept descriptor were not open. The first serves those that take a descriptor
// first.
long emulate_descriptor_call(struct thread *thread, long number, const uint64_t arguments[6]);
long emulate_close_range(struct thread *thread, const uint64_t arguments[6]);
long emulate_getdents(struct thread *thread, const uint64_t arguments[6]);

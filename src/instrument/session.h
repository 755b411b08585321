// rlprof's side of the session file.
#pragma once

#include "instrument/instrument.h"
#include "runtime/shared/session_file.h"

struct session_file {
	int fd;
	struct session *session;
};

// Returns -1 after a message. Either way, call session_close().
int session_open(struct session_file *file, const struct instrument_options *options);
// Processes that are still running stop being sampled, and their execs run natively.
void session_close(struct session_file *file);

// For a session that no process has joined yet.
void session_restart_clock(struct session *session);
uint64_t session_elapsed_ns(const struct session *session);

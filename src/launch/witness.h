// A signal for the whole process group (Ctrl-C, `kill %1`) reaches the program by itself; one for rlprof
// alone must be passed on. The kernel does not say which kind a signal was, so an idle process stands in the
// group as a witness. Linux signals a group's newest members first: the witness has the signal before rlprof
// does.
//
// The witness also passes on the one signal that rlprof cannot: if rlprof is killed, it kills the program.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct witness {
	pid_t pid;
	int socket;
};

// Call with all signals blocked. Returns -1 with errno set.
int witness_start(struct witness *witness, pid_t program);

// Whether the witness has had this signal too, from the same sender. Each arrival is reported once.
bool witness_saw(const struct witness *witness, const siginfo_t *signal);

void witness_stop(const struct witness *witness);

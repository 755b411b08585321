// Starts the user's program as time(1) would, passes signals on to it, and reaps it.
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "launch/process_tree.h"
#include "launch/stretch.h"

struct launch_outcome;

// How a backend takes part in a launch. Any hook may be NULL.
struct launch_hooks {
	void *context;
	struct stretch stretch;
	// In rlprof, while the child is held before its exec. Returns -1, after a message, to call the run
	// off.
	int (*attach)(void *context, pid_t child);
	// In the child, in place of execve(2), and with its contract: it returns only on failure, with errno
	// set.
	int (*execve)(void *context, const char *path, char *const argv[], char *const envp[]);
	// When a delay is over.
	void (*begin)(void *context, const struct process_tree *tree);
	// On another thread of rlprof, about every 50 ms during the stretch.
	void (*poll)(void *context);
	// When a process has sent the signal in request.h during the stretch.
	void (*serve)(void *context);
	// When a duration is over, and the program still runs.
	void (*end)(void *context);
	// Fills in an initialised measurement for stretch.save, in a copy of rlprof.
	void (*measure_so_far)(void *context, const struct launch_outcome *, struct measurement *);
};

struct launch_outcome {
	int wait_status;     // as from waitpid(2)
	double wall_seconds; // of the stretch, which by default is from the child's release to its end
	struct rusage usage; // of the child and the descendants that it waited for
	bool is_running;     // the program has outlasted the stretch, and has no status yet
	bool interrupted;    // rlprof was told to stop, as by Ctrl-C, and should start nothing more
};

// Records the environment and signal state that rlprof was given, which every program that it launches gets.
// From here on a broken pipe or a file size limit fails a write and does not end rlprof. Without this call,
// the first launch records them.
void launch_init(char *const envp[]);

// Says early what launch_run() would say of a program that is missing or not executable, and returns the
// same. `path` is where the program was found, or NULL; the caller frees it.
int launch_check(char *const argv[], char **path);

// Runs argv once, searching PATH as execvp(3) does. Returns 0 when the program ran; otherwise prints why it
// did not, and returns rlprof's exit status: 125, 126 or 127. `hooks` may be NULL.
int launch_run(char *const argv[], const struct launch_hooks *hooks, struct launch_outcome *outcome);

// For a program that is still running: waits for its end, and fills in its status.
void launch_await(struct launch_outcome *outcome);

// A wait status as a shell reports it.
int launch_shell_status(int wait_status);

// Ends rlprof as the program ended: with its exit code, or by its signal.
_Noreturn void launch_exit_like(int wait_status);

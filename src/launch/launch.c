#include "launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/poller.h"
#include "launch/request.h"
#include "launch/search.h"
#include "launch/signals.h"
#include "launch/witness.h"
#include "util/util.h"

static char *const *inherited_environment;

struct child {
	pid_t pid;
	int socket; // carries its release one way, and the errno of a failed exec the other
	struct witness witness;
	bool stopped, ended;
	int pending_stop; // a job-control signal that rlprof obeys once the child has
	bool has_orphans; // rlprof has adopted them, so that it can find them after a delay
};

// The child that launch_await() is to wait for.
static struct child running_child;

void launch_init(char *const envp[])
{
	inherited_environment = envp;
	signals_record_inherited();
	// The program finds a closed standard descriptor still closed, and no file of rlprof's lands on it.
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static int probe_file(void *context, const char *path, char *const argv[], char *const envp[])
{
	(void)argv, (void)envp;
	struct stat file;
	if (stat(path, &file) < 0)
		return -1;
	if (!S_ISREG(file.st_mode)) {
		errno = EACCES;
		return -1;
	}
	if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) < 0)
		return -1;
	*(char **)context = xstrdup(path);
	return 0;
}

int launch_check(char *const argv[], char **path)
{
	*path = NULL;
	int error =
		search_and_exec(argv, environ, &(struct launch_hooks){.context = path, .execve = probe_file});
	return error ? search_explain_failure(argv[0], error) : 0;
}

static _Noreturn void become_program(int socket, char *const argv[], const struct launch_hooks *hooks)
{
	char release;
	if (TEMP_FAILURE_RETRY(read(socket, &release, 1)) == 1) {
		signals_restore_inherited();
		int error = search_and_exec(argv, inherited_environment, hooks);
		send(socket, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(EXIT_RLPROF_ERROR);
}

static void discard_child(const struct child *child)
{
	kill(child->pid, SIGKILL);
	waitpid(child->pid, NULL, 0);
}

// Forks a child that waits for its release. Returns -1 with errno set.
static int hold_child(struct child *child, char *const argv[], const struct launch_hooks *hooks)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*child = (struct child){.pid = fork(), .socket = ends[0]};
	if (child->pid == 0) {
		close(ends[0]);
		become_program(ends[1], argv, hooks);
	}
	close(ends[1]);
	if (child->pid > 0 && witness_start(&child->witness, child->pid) == 0)
		return 0;
	if (child->pid > 0)
		discard_child(child);
	close(ends[0]);
	return -1;
}

static void pass_on(const struct child *child, const siginfo_t *signal)
{
	bool about_rlprof = signal->si_signo == SIGCHLD
				    ? signal->si_code > 0
				    : signal->si_code == SI_USER && signal->si_pid == getpid();
	bool is_request = signal->si_signo == REQUEST_SIGNAL && signal->si_code == SI_QUEUE &&
			  signal->si_value.sival_int == REQUEST_VALUE;
	if (about_rlprof || is_request)
		return;
	// A signal for the whole group has reached the program already, unless it has left the group. Without
	// rlprof it would have been that group's leader and have had the signal, so then it is passed on.
	if (witness_saw(&child->witness, signal) && getpgid(child->pid) == getpgrp())
		return;
	if (signal->si_code == SI_QUEUE)
		sigqueue(child->pid, signal->si_signo, signal->si_value);
	else
		kill(child->pid, signal->si_signo);
}

static void follow_child_state(struct child *child, struct launch_outcome *outcome)
{
	if (wait4(child->pid, &outcome->wait_status, WNOHANG | WUNTRACED | WCONTINUED, &outcome->usage) <= 0)
		return;
	child->stopped = WIFSTOPPED(outcome->wait_status);
	child->ended = WIFEXITED(outcome->wait_status) || WIFSIGNALED(outcome->wait_status);
}

// The shell takes the terminal back when rlprof stops, so rlprof stops only when the program has.
static void follow_job_control(struct child *child, int signal_number)
{
	if (signal_number == SIGTSTP || signal_number == SIGTTIN || signal_number == SIGTTOU)
		child->pending_stop = signal_number;
	else if (signal_number == SIGCONT)
		child->pending_stop = 0;
	if (child->stopped && child->pending_stop) {
		signals_take_default_action(child->pending_stop);
		child->pending_stop = 0;
	}
}

static void reap_orphans(const struct child *child)
{
	for (siginfo_t ended = {0}; child->has_orphans; ended.si_pid = 0) {
		if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) < 0 || !ended.si_pid ||
		    ended.si_pid == child->pid)
			return;
		waitpid(ended.si_pid, NULL, 0);
	}
}

static int take_signal_before(siginfo_t *signal, double deadline)
{
	if (isinf(deadline))
		return signals_take(signal, NULL);
	double seconds = fmax(deadline - monotonic_seconds(), 0);
	return signals_take(signal, &(struct timespec){(time_t)seconds, (long)(1e9 * fmod(seconds, 1))});
}

// Until the program ends, or for `seconds` if that is not 0. `hooks` is NULL outside the stretch.
static void supervise(struct child *child, double seconds, const struct launch_hooks *hooks,
		      struct launch_outcome *outcome)
{
	double deadline = seconds ? monotonic_seconds() + seconds : INFINITY;
	// A backend that has traced the program may have taken the signal that told of its end.
	follow_child_state(child, outcome);
	while (!child->ended && monotonic_seconds() < deadline) {
		siginfo_t signal;
		int signal_number = take_signal_before(&signal, deadline);
		if (signal_number > 0)
			pass_on(child, &signal);
		if (signal_number == REQUEST_SIGNAL && hooks && hooks->serve)
			hooks->serve(hooks->context);
		outcome->interrupted |= signal_asks_for_end(signal_number);
		follow_child_state(child, outcome);
		reap_orphans(child);
		follow_job_control(child, signal_number);
	}
}

static void finish(struct child *child, struct launch_outcome *outcome)
{
	// What is still pending was meant for the program.
	for (siginfo_t signal; signals_take(&signal, &(struct timespec){0}) > 0;)
		outcome->interrupted |= signal_asks_for_end(signal.si_signo);
	witness_stop(&child->witness);
	close(child->socket);
	signals_unblock(outcome->interrupted);
}

// Returns false if the program ended first.
static bool wait_out_delay(struct child *child, struct usage_meter *meter, struct launch_outcome *outcome)
{
	const struct launch_hooks *hooks = meter->hooks;
	supervise(child, hooks->stretch.delay, NULL, outcome);
	if (!child->ended) {
		meter->usage_at_start = process_tree_usage(&meter->tree);
		if (hooks->begin)
			hooks->begin(hooks->context, &meter->tree);
		meter->started = monotonic_seconds();
	}
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	return !child->ended;
}

static void measure(struct child *child, const struct usage_meter *meter, struct launch_outcome *outcome)
{
	const struct launch_hooks *hooks = meter->hooks;
	struct poller poller;
	poller_start(&poller, meter);
	supervise(child, hooks->stretch.duration, hooks, outcome);
	outcome->wall_seconds = monotonic_seconds() - meter->started;
	poller_stop(&poller);
	outcome->is_running = !child->ended;
	if (outcome->is_running)
		meter_read(meter, outcome);
	else if (hooks->stretch.delay)
		outcome->usage = meter_usage(meter);
	if (outcome->is_running && hooks->end)
		hooks->end(hooks->context);
}

static int run_child(struct child *child, const char *name, const struct launch_hooks *hooks,
		     struct launch_outcome *outcome)
{
	double delay = hooks->stretch.delay;
	child->has_orphans = delay && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
	struct usage_meter meter = meter_start(hooks, child->pid, child->witness.pid);
	send(child->socket, "", 1, MSG_NOSIGNAL);
	bool has_begun = !delay || wait_out_delay(child, &meter, outcome);
	if (has_begun)
		measure(child, &meter, outcome);
	meter_release(&meter);
	int exec_error;
	if (child->ended && recv(child->socket, &exec_error, sizeof(exec_error), MSG_DONTWAIT) > 0)
		return search_explain_failure(name, exec_error);
	if (has_begun)
		return 0;
	print_error("'%s' ended with status %d after %.3g s, before --delay %g was over, so nothing was "
		    "measured; "
		    "give a shorter delay",
		    name, launch_shell_status(outcome->wait_status), monotonic_seconds() - meter.started,
		    delay);
	return EXIT_RLPROF_ERROR;
}

int launch_run(char *const argv[], const struct launch_hooks *hooks, struct launch_outcome *outcome)
{
	static const struct launch_hooks no_hooks;
	if (!inherited_environment)
		launch_init(environ);
	*outcome = (struct launch_outcome){0};
	hooks = hooks ? hooks : &no_hooks;
	signals_block_all();
	struct child *child = &running_child;
	if (hold_child(child, argv, hooks) < 0) {
		print_error("cannot start '%s': %s; check the limits in 'ulimit -a'", argv[0],
			    strerror(errno));
		signals_unblock(false);
		return EXIT_RLPROF_ERROR;
	}
	int status = EXIT_RLPROF_ERROR;
	if (hooks->attach && hooks->attach(hooks->context, child->pid) < 0)
		discard_child(child);
	else
		status = run_child(child, argv[0], hooks, outcome);
	if (!outcome->is_running)
		finish(child, outcome);
	return status;
}

void launch_await(struct launch_outcome *outcome)
{
	supervise(&running_child, 0, NULL, outcome);
	finish(&running_child, outcome);
	outcome->is_running = false;
}

int launch_shell_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void launch_exit_like(int wait_status)
{
	if (WIFSIGNALED(wait_status)) {
		// A core file of rlprof's would replace the program's.
		prctl(PR_SET_DUMPABLE, 0);
		signals_take_default_action(WTERMSIG(wait_status));
	}
	exit(launch_shell_status(wait_status));
}

#include "launch/witness.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool take_pending(const siginfo_t *signal)
{
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, signal->si_signo);
	siginfo_t pending;
	return sigtimedwait(&only, &pending, &(struct timespec){0}) > 0 && pending.si_pid == signal->si_pid;
}

static _Noreturn void answer_questions(int socket, pid_t program)
{
	// Under rlprof's name, `pkill rlprof` would look like a signal for the group.
	prctl(PR_SET_NAME, "signal-witness");
	memset(program_invocation_name, ' ', strlen(program_invocation_name));

	siginfo_t signal;
	while (TEMP_FAILURE_RETRY(read(socket, &signal, sizeof(signal))) > 0) {
		bool seen = take_pending(&signal);
		send(socket, &seen, sizeof(seen), MSG_NOSIGNAL);
	}
	kill(program, SIGKILL);
	_exit(0);
}

int witness_start(struct witness *witness, pid_t program)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*witness = (struct witness){.pid = fork(), .socket = ends[0]};
	if (witness->pid == 0) {
		close(ends[0]);
		answer_questions(ends[1], program);
	}
	close(ends[1]);
	if (witness->pid > 0)
		return 0;
	close(ends[0]);
	return -1;
}

// A SIGSTOP for the group and a SIGCONT for rlprof alone leave the witness stopped, and unable to answer.
static void resume_if_stopped(const struct witness *witness)
{
	siginfo_t stopped = {0};
	if (waitid(P_PID, witness->pid, &stopped, WSTOPPED | WNOHANG) == 0 && stopped.si_pid != 0)
		kill(witness->pid, SIGCONT);
}

bool witness_saw(const struct witness *witness, const siginfo_t *signal)
{
	enum { PATIENCE_MS = 10 };
	if (send(witness->socket, signal, sizeof(*signal), MSG_NOSIGNAL) < 0)
		return false;
	while (poll(&(struct pollfd){.fd = witness->socket, .events = POLLIN}, 1, PATIENCE_MS) == 0)
		resume_if_stopped(witness);
	bool seen = false;
	return TEMP_FAILURE_RETRY(read(witness->socket, &seen, sizeof(seen))) > 0 && seen;
}

void witness_stop(const struct witness *witness)
{
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, 0);
	close(witness->socket);
}

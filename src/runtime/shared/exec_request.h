// A program that the runtime loads has the runtime as its /proc/self/exe for good, and so could never run on
// natively. With --duration, a process therefore makes its own execs, and asks rlprof to take it over anew.
// Freestanding.
#pragma once

#include <time.h>

#include "launch/request.h"
#include "runtime/base/sys.h"
#include "runtime/shared/handover_protocol.h"

// Returns NULL if all places are taken.
static inline int32_t *post_exec_request(struct session *session, int32_t pid)
{
	for (int32_t *place = session->exec_requests; place < session->exec_requests + MAX_EXEC_REQUESTS;
	     place++)
		if (__sync_bool_compare_and_swap(place, 0, pid))
			return place;
	return 0;
}

// Returns whether rlprof is now tracing the caller. If so, call execve next, and exec_request_withdraw() if
// that returns. `slot` is the one that the exec ends, or 0.
static inline bool exec_request_make(struct session *session, int slot)
{
	enum { ROUND_NS = 100000, MOST_ROUNDS = 20000 };
	int32_t pid = (int32_t)sys(SYS_getpid);
	int32_t *place = pid == sys(SYS_gettid) ? post_exec_request(session, pid) : 0;
	if (!place)
		return false;
	siginfo_t request = {.si_signo = REQUEST_SIGNAL, .si_code = SI_QUEUE};
	request.si_value.sival_int = REQUEST_VALUE;
	bool is_heard = sys(SYS_rt_sigqueueinfo, session->host_pid, REQUEST_SIGNAL, &request) == 0;
	for (int round = 0; sys(REPORT_CALL, REPORT_MAGIC, REPORT_EXECUTING, slot) != ANSWER_YES; round++) {
		// rlprof negates the number when it starts on the request, and clears it when it is done.
		bool gives_up = !is_heard || !session->takes_over_execs || round > MOST_ROUNDS;
		int32_t found = __sync_val_compare_and_swap(place, pid, gives_up ? 0 : pid);
		if (found == -pid ? sys(SYS_kill, session->host_pid, 0) < 0 : found != pid || gives_up)
			return false;
		sys(SYS_nanosleep, &(struct timespec){.tv_nsec = ROUND_NS});
	}
	return true;
}

static inline void exec_request_withdraw(void)
{
	sys(REPORT_CALL, REPORT_MAGIC, REPORT_EXEC_FAILED);
}

// rlprof's side of the agent: offers it to the program, and gives it the counters if it asks.
#pragma once

#include <pthread.h>

#include "pmu/agent/shared.h"
#include "pmu/counters.h"

struct agent_service {
	int file, listener;
	int failure_socket; // which rlprof.h sends to if it cannot open the file
	struct agent_shared *shared;
	char *variable;
	const struct counters *counters[KIND_COUNT];
	bool is_serving;
	pthread_t thread;
};

// These two return -1 after a message. Either way, call agent_service_close().
int agent_service_open(struct agent_service *service);
// Call with all signals blocked, once the counters are open. `uncore` may be NULL.
int agent_service_start(struct agent_service *service, const struct counters *core,
			const struct counters *uncore);
void agent_service_close(struct agent_service *service);

// Whether a process marked a region and could not get the agent.
bool agent_service_was_out_of_reach(const struct agent_service *service);

// execve(), with the variable that leads rlprof.h to the agent.
int agent_service_exec(const struct agent_service *service, const char *path, char *const argv[],
		       char *const envp[]);

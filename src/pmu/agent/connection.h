// A process's access to rlprof's shared memory and counters.
#pragma once

#define RLPROF_DISABLE
#include "pmu/agent/shared.h"
#include "pmu/perf.h"
#include "rlprof.h"

// The C library's syscall(), which takes longs and returns -1 on failure. Arguments that are left out are 0.
#define sys(link, ...) SYS_PADDED(link, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(link, number, a, b, c, d, e, f, ...) \
	(link)->system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

struct connection {
	struct agent_shared *shared; // NULL if it is out of reach
	bool has_counters;
	uint64_t first_counter_id;
	int fds[MAX_AGENT_COUNTERS];
};

// Connects at the first call. NULL if there is no memory.
struct connection *connection_get(struct rlprof_link_ *link);
// False once the program has closed the descriptors, whose numbers may then belong to files of its own.
bool connection_has_counters(struct rlprof_link_ *link, const struct connection *connection);

// The system calls of perf_event, and nothing else, so that tests can link a simulated kernel in their place.
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

// The times are in nanoseconds.
struct reading {
	uint64_t count, enabled, running;
};

// These return -1 with errno set. A descriptor is closed on exec.
int perf_open(struct perf_event_attr *attributes, pid_t pid, int cpu, int leader);
int perf_enable(int fd);
int perf_read(int fd, struct reading *reading);
void perf_close(int fd);

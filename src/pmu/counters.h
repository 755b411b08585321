// A list of encoded events that are opened, read and closed together.
#pragma once

#include <sys/resource.h>

#include "pmu/encode.h"
#include "pmu/perf.h"

struct counter {
	const struct pmu_event *event;
	const struct event_set *set;
	struct encoding encoding;
	double weight;
	int cpu; // the one that serves an uncore counter's socket; -1 for a counter that follows a task
	bool joins_group; // of the counter before it
	bool is_pinned;   // its group never gives way to other events
	int fd;
	struct reading total;  // at the last read
	struct reading recent; // between the last two reads
};

// All zeros is an empty list.
struct counters {
	struct counter *items;
	size_t count;
	struct rlimit descriptor_limit; // to restore on closing, if opening had to raise it; else zeros
};

enum { CALLING_THREAD = 0 };

// Raises the limit on descriptors if so many need that, and returns what to restore. A program is forked
// before its counters are opened, so it keeps the user's limit.
struct rlimit descriptors_make_room(size_t count);
void descriptors_restore(struct rlimit *limit);

// These append a set's events, and return -1 on failure. An uncore set gets a counter for each event, each
// PMU that matches and each socket.
int counters_add_core(struct counters *counters, const struct event_set *set, const char *pmu,
		      struct failure *failure);
int counters_add_uncore(struct counters *counters, const struct event_set *set, struct failure *failure);
void counters_append(struct counters *counters, const struct counter *counter);

// Counting starts at once on uncore counters and for CALLING_THREAD. For another process it starts at its
// next exec, and takes in its threads and children. Returns -1 with all of them closed.
int counters_open(struct counters *counters, pid_t process, struct failure *failure);
struct reading reading_between(struct reading before, struct reading after);
// A counter that cannot be read is shown as never having run.
void counters_read(struct counters *counters);
// Whether each of them ran for some of the time between the last two reads.
bool counters_all_ran(const struct counters *counters);
void counters_close(struct counters *counters);
void counters_release(struct counters *counters);

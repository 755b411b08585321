// A program's DRAM bytes from the memory controllers, which also see all else that runs on their socket.
#pragma once

#include <hwloc/bitmap.h>

#include "model/counts.h"
#include "pmu/counters.h"

struct idle_traffic {
	double bytes_per_second[QUANTITY_COUNT];
};

// Sleeps, and leaves what open counters saw meanwhile as their recent readings.
void uncore_watch_idle(struct counters *counters, double seconds);
// The rates in the recent readings of the sockets that hold `cpus`, or of all with NULL.
struct idle_traffic uncore_idle_traffic(const struct counters *counters, hwloc_const_bitmap_t cpus);

// The sockets that the program may run on, and the others.
enum socket_side { SIDE_HOME, SIDE_AWAY, SIDE_COUNT };

// What one side's sockets did while the program ran.
struct side_reading {
	struct estimate bytes[QUANTITY_COUNT];
	struct idle_traffic idle_before, idle_after;
	double busy_seconds;
};

struct uncore_run {
	struct counters *counters;
	hwloc_bitmap_t cpus[SIDE_COUNT];
	int socket_count, socket_masks[SIDE_COUNT]; // a bit for each socket
	struct idle_traffic idle_before[SIDE_COUNT];
	double busy_before[SIDE_COUNT], started;
	struct side_reading sides[SIDE_COUNT];
	bool leaves_out_away, is_crowded; // by other work, on the other sockets and on those that count
};

// Call these right before the program starts and right after it or its stretch ends. The second fills in the
// DRAM figures, and needs the program's CPU time in `measurement`.
int uncore_start(struct uncore_run *run, struct counters *counters, struct failure *failure);
void uncore_finish(struct uncore_run *run, bool still_runs, struct measurement *measurement);
// Leaves out all that has happened so far.
void uncore_restart(struct uncore_run *run);
// After uncore_finish(): the DRAM figures for whatever the counters now hold as their recent readings.
void uncore_count_recent(struct uncore_run *run, struct counts *counts);
// Accepts a run that is all zeros.
void uncore_release(struct uncore_run *run);

// The machine that rlprof runs on, as far as this process may use it: its caches and its roofs. No call
// leaves a trace in the process's affinity, environment, signal state or descriptors.
#pragma once

#include <stdbool.h>

#include "model/roofs.h"
#include "model/sweep.h"

struct machine;

// Takes a few milliseconds and measures nothing. With `quiet`, later measurements print no progress line, and
// no warning if they cannot be saved. Returns NULL, after a message, if the topology cannot be read.
struct machine *machine_open(bool quiet);
void machine_close(struct machine *machine);

struct cache_sizes machine_caches(const struct machine *machine);

// For each CPU number below *cpu_count, which instance of the last cache serves it, counted from 0.
const int *machine_last_cache_of_cpu(const struct machine *machine, int *cpu_count);

// How many instances of the last cache serve the allowed CPUs.
int machine_last_cache_count(const struct machine *machine);

// The most threads that can run at once, given the CPU set and any CPU quota.
int machine_most_threads(const struct machine *machine);

// The roofs for one thread, for machine_most_threads() and for `threads`: saved ones, or else measured now
// and saved. Call it with 1 before the program starts, and with the program's thread count after it ends.
// Never NULL. The machine owns the roofs, and later calls update them in place.
const struct roofs *machine_roofs(struct machine *machine, int threads);

// A program that is surely at more than this fraction of its roof has passed it.
#define MACHINE_RECHECK_FRACTION 1.1

// For when a program with this many threads passed its roof: measures again, unless that was done just now
// or already failed to help. Returns whether the roofs changed.
bool machine_recheck_roofs(struct machine *machine, int threads);

// Drops all saved roofs and measures anew. Returns false after a message.
bool machine_measure_roofs(struct machine *machine);

// Runs the sweep on one thread and on machine_most_threads(). Returns false after a message.
bool machine_sweep(struct machine *machine, struct sweep *sweep);

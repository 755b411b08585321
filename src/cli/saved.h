// Reads the files that rlprof writes: results and machines.
#pragma once

#include "gate/baseline.h"
#include "model/machine_file.h"
#include "model/result.h"

// Fills in all of `result` for a result file, and only result->machine for a machine file, which then has no
// command. Returns -1 after a message.
int saved_load(const char *path, struct result *result);

// As saved_load(), for --machine: a file without roofs is refused.
int saved_load_roofs(const char *path, struct result *result);

// Takes a baseline or a result. A message ends with `next_step`.
int saved_load_baseline(const char *path, struct baseline *baseline, const char *next_step);

// Fills in one of the two, and leaves the other empty. A machine keeps its sweep.
int saved_load_whole(const char *path, struct result *result, struct machine_file *machine);

// Reads the files that rlprof writes: results and machines.
#pragma once

#include "model/result.h"

// Fills in all of `result` for a result file, and only result->machine for a machine file, which then has no
// command. Returns -1 after a message.
int saved_load(const char *path, struct result *result);

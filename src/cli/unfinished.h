// The result so far of a long run, kept on disk so that SIGKILL does not take all of it.
#pragma once

#include "cli/reports.h"

// Writes the result to each output that is a plain file. If none of them holds JSON, it also goes to a file
// in rlprof's cache, whose name the user is told once.
void unfinished_save(const struct reports *reports, const struct result *result, int rlprof_pid);
// Removes the file in the cache.
void unfinished_discard(void);
// Writes the JSON file again, for a result that was reported before its program ended.
void unfinished_update_json(const struct reports *reports, const struct result *result);

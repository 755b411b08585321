// Makes one result of the ranks of a job. It takes them one at a time, and keeps little of each.
#pragma once

#include "model/result.h"

struct merge;

struct merge *merge_new(void);

// Takes over `rank`, which may be any saved file. `path` must outlive the merge.
void merge_add(struct merge *merge, const char *path, struct result *rank);

// Fills in `job` and returns NULL, or returns what is wrong with the files, for the caller to free. Missing
// ranks make the job incomplete, and get a note.
char *merge_finish(struct merge *merge, struct result *job);

void merge_free(struct merge *merge);

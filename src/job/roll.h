// The roll call of a job's rank files: which are foreign, repeated or missing.
#pragma once

#include "model/result.h"

// Starts as all zeros.
struct roll {
	struct roll_entry *entries;
	size_t count, capacity;
};

// Whether the result is that of one rank among several.
bool is_rank_of_job(const struct result *result);

// `path` must outlive the roll.
void roll_add(struct roll *roll, const char *path, const struct result *result);

// Returns NULL if the files are different ranks of one job, or else a message, for the caller to free.
char *roll_problem(struct roll *roll);

// For a roll without a problem: returns whether ranks are missing, and adds a note that names them.
bool roll_note_missing(const struct roll *roll, struct notes *notes);

void roll_release(struct roll *roll);

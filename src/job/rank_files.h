// Checks a set of rank files for any that are from another job, repeated or missing.
#pragma once

#include "model/result.h"

// Starts as all zeros.
struct rank_files {
	struct rank_file *entries;
	size_t count, capacity;
};

// Whether the result is that of one rank among several.
bool is_rank_of_job(const struct result *result);

// `path` must outlive the list.
void rank_files_add(struct rank_files *files, const char *path, const struct result *result);

// Returns NULL if the files are different ranks of one job, or else a message, for the caller to free.
char *rank_files_problem(struct rank_files *files);

// For a list without a problem: returns whether ranks are missing, and adds a note that names them.
bool rank_files_note_missing(const struct rank_files *files, struct notes *notes);

void rank_files_release(struct rank_files *files);

// Reads several saved files. If they are the ranks of a job, they become one result.
#pragma once

#include "cli/reports.h"
#include "model/machine_file.h"
#include "model/result.h"

struct saved_file {
	const char *path; // "job" for merged ranks
	struct result result;
	struct machine_file machine; // if the result has no command
};

struct saved_set {
	struct saved_file *files;
	size_t count;
};

// `paths` ends with NULL. Returns -1 after a message. The caller releases the set either way.
int saved_set_load(char *const paths[], struct saved_set *set);
// Refuses to let an output replace the file of a rank that is not in the set. Returns -1 after a message.
int saved_set_protect_ranks(const struct saved_set *set, const struct reports *reports);
void saved_set_release(struct saved_set *set);

// What reports say of a job, or of one of its ranks.
#pragma once

#include <stdio.h>

#include "model/result.h"

// Items of the summary. They leave `text` NULL where they have nothing to say.
void describe_job(char **text, const struct result *result);
void describe_imbalance(char **text, const struct result *result);

// A table of the nodes' points, if there are several.
void print_nodes(FILE *out, const struct result *result, size_t top);

// A rank's figures as a line of text. The caller frees it.
char *job_rank_line(const struct result *result);

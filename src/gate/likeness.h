// Whether two runs were made alike enough for their numbers to be compared.
#pragma once

#include "model/result.h"

// `basis` is that of a metric. Returns NULL if they were, or else a clause such as "the caches differ (...)",
// for the caller to free. What either run does not record is taken to be alike.
char *runs_unlike(const struct result *old, const struct result *new, unsigned basis);
// Likewise, for ON_COST alone.
char *costs_unlike(const struct result *old, const struct result *new);

bool runs_are_job_and_rank(const struct result *old, const struct result *new);
bool run_is_threaded(const struct result *result);

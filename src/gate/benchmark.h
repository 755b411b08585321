// A result as the list that github-action-benchmark reads with `tool: customSmallerIsBetter`.
#pragma once

#include <jansson.h>

#include "model/result.h"

// Counts only: the action alerts on any series that rises, and times rise with a runner's neighbours.
json_t *benchmark_json(const struct result *result);

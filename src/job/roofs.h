// The roofs of a job: for each node those of the cores that its ranks held, and for the job their sum.
#pragma once

#include "model/result.h"

// Places a node's point, and adds its roofs to `sum`, which starts as all zeros. With `extrapolate`, cores
// beyond those that `machine` was measured on add in proportion; returns whether there were any.
bool job_place_node(struct job_node *node, bool incomplete, const struct roofs *machine, bool extrapolate,
		    struct roofs *sum);

// Places a merged job as if each of its nodes were `machine`.
void job_place_elsewhere(struct result *result, const struct roofs *machine);

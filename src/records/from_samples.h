// The estimates of a table that holds only samples. Its rows have their flops under the first kind, and their
// DRAM bytes as lines of one byte. All that samples do not tell is NAN.
#pragma once

#include "records/estimate.h"

struct counts estimate_from_samples(const struct group *group, const struct sampled_run *run);
// For a group that was chosen by its call paths, and so may own any sample whose path was cut.
void widen_for_cut_stacks(struct counts *counts, const struct sampled_run *run);
